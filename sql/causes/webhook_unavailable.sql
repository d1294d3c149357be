-- One row per wait behind an admission webhook that cannot be called, and per wait of that webhook's own pods.
-- key: cluster, wait_id
-- means: An admission webhook cannot be called. It names the webhook, and gives the state of its Service.
-- needs: events
-- outranks: lb_error, pod_creation_refused, container_failing, image_pull_failed, volume_mount_failed, pods_unschedulable
-- gap: threshold('retry_seconds')
with refused as (
    select
        *,
        regexp_extract(detail, 'failed calling (?:admission )?webhook \\?"([^"\\]+)', 1) as webhook,
        nullif(regexp_replace(regexp_extract(detail, 'https://([\w-]+\.[\w-]+)\.svc\b', 1), '(.+)\.(.+)', 'Service/\2/\1'), '') as service,
        -- Only the API server can say so: a dump may lack the Service's namespace.
        regexp_matches(detail, 'service \\?"[^"]+" not found') as is_missing,
        contains(detail, 'no endpoints available') as had_no_endpoint
    from (
        select cluster, wait_id, subject, started_at, known_until, ended_at, detail, if(ended_at is null, known_until, refused_at) as judged_at, 'create pods' as work
        from pod_creation_waits
        union all
        select cluster, wait_id, subject, started_at, known_until, ended_at, detail, if(ended_at is null, known_until, started_at), 'sync' from lb_sync_waits
    )
    where webhook <> ''
),

services as (
    select refused.cluster, wait_id, arg_max(objects.spec.selector, objects.created_at) as selector
    from refused
    inner join objects on refused.cluster = objects.cluster and service = objects.subject and coalesce(gone_at > refused.known_until, true)
    group by all
),

endpoints as (
    select refused.cluster, wait_id, max(present) as ready_endpoints
    from refused
    inner join object_states as slices on refused.cluster = slices.cluster and service = owner and kind = 'EndpointSlice'
    where (is_first or seen_from <= judged_at) and coalesce(slices.ended_at > judged_at, true)
    group by all
),

pod_waits as (
    select cluster, wait_id, pod_uid, started_at, known_until, error_text, null as waits_on from stuck_pods
    left join (select cluster, wait_id, error_text from pod_errors) using (cluster, wait_id)
    union all
    select cluster, wait_id, pod_uid, started_at, known_until, 'It cannot be scheduled: ' || quoted(detail), awaited_node.wait_id from scheduling_waits
    inner join usable_nodes using (cluster, wait_id)
),

servers as (
    select refused.cluster, refused.wait_id, waits.wait_id as pod_wait_id, waits_on, pods.subject, error_text
    from refused
    inner join services using (cluster, wait_id)
    left join endpoints using (cluster, wait_id)
    inner join notable_pods as pods on refused.cluster = pods.cluster and namespace_of(service) = pods.namespace and list_has_all(string_split(label_text, ','), selector)
    inner join pod_waits as waits on pods.cluster = waits.cluster and pods.pod_uid = waits.pod_uid
    where coalesce(ready_endpoints, 0) = 0 and waits.started_at <= refused.known_until and is_recent(waits.known_until, refused.known_until)
),

told as (
    select
        cluster,
        wait_id,
        service as culprit,
        coalesce(service, webhook) as source,
        sentences([
            format('Admission webhook {} cannot be called{}.', webhook, if(ends_with(subject, '/UNNAMED'), '', format(', so {} cannot {}', subject, work))),
            case
                when is_missing then service || ' does not exist.'
                when ready_endpoints > 0 and had_no_endpoint then service || ' had no ready endpoint at the last attempt, and has one now.'
                when ready_endpoints > 0 then service || ' has ready endpoints.'
                when ready_endpoints = 0 or had_no_endpoint then service || ' has no ready endpoint.'
            end,
            format('Its pod {} does not work. {}', without_kind(server.subject), coalesce(server.error_text, '')),
            if(namespace_of(service) = namespace_of(subject) and work = 'create pods' and server is null and coalesce(ready_endpoints, 0) = 0, 'It may be refusing its own pods.', null),
            'The API server said: ' || quoted(regexp_extract(detail, 'failed calling.*'))
        ]) as summary,
        'Webhook owner: ' || case
            when regexp_matches(detail, 'x509|tls: ') then 'renew its certificate, or correct the caBundle in its configuration'
            when is_missing then 'install it again, or delete the configuration that it left behind'
            when ready_endpoints > 0 and had_no_endpoint then 'its pods are Ready again, so the next retry should pass. See why they were not'
            when ready_endpoints > 0 then 'its pods are Ready, so check the route and the firewall from the API server to their port'
            when ready_endpoints is null and server is null and not had_no_endpoint then 'check that its pods are Ready, and that the API server can reach their port'
            else 'get its pods running. If it refuses its own, exempt their namespace with a namespaceSelector'
        end || ': kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations' as next_step,
        server.pod_wait_id as waits_on,
        [service] as affected
    from refused
    left join endpoints using (cluster, wait_id)
    left join (select cluster, wait_id, arg_max(struct_pack(pod_wait_id, subject, error_text), (error_text is not null, pod_wait_id)) as server from servers group by all)
        using (cluster, wait_id)
)

select cluster, wait_id, culprit, source, null::varchar as missing, summary, next_step, [] as evidence, waits_on, affected, counts_when
from (
    select *, 'with_others' as counts_when from told
    union all by name
    select told.* replace (pod_wait_id as wait_id, servers.waits_on as waits_on) from told inner join servers using (cluster, wait_id)
)
qualify row_number() over (partition by cluster, wait_id order by summary) = 1
