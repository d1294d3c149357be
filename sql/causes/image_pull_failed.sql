-- One row per pod whose image cannot be pulled.
-- key: cluster, wait_id
-- means: An image is missing, or its registry refuses, throttles or cannot be reached.
-- needs: pods
-- onset: 3600
with advice (why, meaning, next_step) as (
    values
    ('missing', 'it does not exist', 'Workload owner: correct its name and tag, or push it'),
    ('never_pulled', 'it is not on the node, and its imagePullPolicy is Never', 'Workload owner: load it onto the node, or change that policy'),
    ('missing_or_refused', 'it does not exist, or needs credentials', 'Workload owner: check its name, and the pod''s imagePullSecrets'),
    ('refused', 'the registry refuses access', 'Workload owner: check the pod''s imagePullSecrets, or the node''s right to read that registry'),
    ('platform', 'it is not built for the node''s platform', 'Workload owner: build it for that platform, or select nodes of another'),
    ('throttled', 'pulls are being throttled', 'Cluster operator: pull with credentials, or through a mirror'),
    ('unreachable', 'the node cannot reach the registry, or does not trust it', 'Node owner: check DNS, route, proxy and certificates between the node and the registry'),
    ('no_space', 'the node''s disk is full', 'Node owner: free or add disk space')
),

failed as (
    select *, image_error(reason || ': ' || coalesce(message, '')) as why from pod_errors where error_class = 'image_pull_failed'
)

select
    cluster,
    wait_id,
    case when why = 'no_space' then 'Node/' || node when why is distinct from 'throttled' then workload end as culprit,
    coalesce(case when why in ('throttled', 'unreachable') then why || regexp_extract(image, '^[^/]*[.:][^/]*/') when why = 'no_space' then node else image end, family) as source,
    missing,
    format('{} cannot pull {}{}. {}', title, coalesce(image, 'its image'), coalesce(': ' || meaning, ''), error_text) as summary,
    coalesce(advice.next_step, 'Workload owner: read the whole error in its Events') || ': ' || command_to_see(subject, is_open) as next_step,
    evidence
from failed
left join advice using (why)
