-- One row per workload whose pods the API server refuses.
-- key: cluster, wait_id
-- means: A quota, a policy or a missing ServiceAccount keeps a workload from creating pods. It quotes the refusal.
-- needs: events
select
    cluster,
    wait_id,
    subject as culprit,
    -- A quota stops a whole namespace.
    coalesce(namespace_of(subject) || '/' || nullif(regexp_extract(refusal, '(?:exceeded|failed) quota: [\w.-]+'), ''), subject) as source,
    null::varchar as missing,
    format('{} cannot create its {}: {}', subject, if(subject like 'CronJob/%', 'Jobs', 'pods'), quoted(refusal)) as summary,
    case
        when contains(refusal, 'match these scopes') then 'Namespace owner: add a ResourceQuota for that priority class, or use another class'
        when contains(refusal, 'must specify') then 'Workload owner: set the requests and limits that the namespace''s quota demands'
        when contains(refusal, 'exceeded quota') then 'Namespace owner: raise the quota, or free some of it'
        when regexp_matches(refusal, '(?i)service ?account') and contains(refusal, 'not found') then 'Workload owner: create the ServiceAccount, or correct its name'
        when regexp_matches(refusal, '(?i)PodSecurity|security context constraint|denied|policy') then 'Workload owner: make the pod meet the policy, or ask the policy''s owner for an exemption'
        when regexp_matches(refusal, 'etcdserver|Internal error|connection refused|[Tt]imeout|status unknown for quota') then 'Cluster operator: the control plane fails, and the pod is not at fault'
        else 'Workload owner: correct what the refusal names'
    end || ': ' || command_to_see(subject, ended_at is null) as next_step,
    [] as evidence
from pod_creation_waits
where refusal is not null
