-- One row per gap in a Service's endpoints that counts as a wait: since when, what it lacks, and whether that is a fault.
-- key: cluster, wait_id
with gaps as (
    select
        *,
        coalesce(likeness >= 0.8, false) as has_near_pods,
        -- A paste cannot show that there are no such pods.
        if(has_pods or is_wanted or link is not null or (not has_near_pods and list_contains(pasted_kinds, 'Service')), 'no_endpoints', 'no_pods') as lack,
        list_contains(kinds, 'Deployment') or list_contains(kinds, 'StatefulSet') as are_workloads_known,
        -- A dump does not say since when a Service has had no endpoints.
        case
            when is_start_seen then gap_from
            when link is not null then greatest(served_from, least(waited_from, gap_from))
            when lack = 'no_pods' then served_from
            else greatest(served_from, least(pods_ready_since, gap_from))
        end as started_at
    from (select * rename (started_at as gap_from) from endpoint_gaps)
    left join endpoint_gap_links using (cluster, uid, gap_from)
    left join nearly_selected_pods using (cluster, uid, gap_from)
    inner join cluster_spans using (cluster)
),

-- Nor does it say whether the Service was serving. New pods behind an old one may be a scale-up from zero.
judged as (
    select * replace (
        was_serving or (not is_start_seen and seconds_between(served_from, started_at) > 600 and (link is null or link.is_overdue or has_old_pod))
            or (not is_start_seen and had_ready_pod is true and served_from < started_at)
            as was_serving
    )
    from gaps
    where has_slices or link is not null or has_near_pods
)

select
    cluster, uid, subject, started_at, ended_at, known_until, is_current, is_start_seen, was_serving, lack, selector, nearest, are_workloads_known,
    wait_id_of(cluster, subject, 'lb_backends', started_at, concat_ws('/', uid, 'endpoints', epoch_us(started_at))) as wait_id,
    fronts as affected,
    link.wait_id as waits_on,
    case
        -- New pods have the time of their own stage.
        when link is not null then was_serving or link.is_overdue
        when lack = 'no_endpoints' then has_slices
        -- Where the workloads are unknown, it may be scaled to zero.
        else (are_workloads_known or has_near_pods) and list_contains(kinds, 'Pod')
    end as is_fault,
    case
        when lack = 'no_pods' then 'It selects no pod'
        when link is null and pods_ready_since is not null then 'It has no ready endpoint, although pods that it now selects are Ready'
        else 'It has no ready endpoint'
    end as detail
from judged
