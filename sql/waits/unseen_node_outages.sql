-- One row per time that Events say a node was not Ready, where Nodes are not in the data.
-- key: cluster, subject, started_at
with reports as (
    select distinct cluster, subject, without_kind(subject) as node, last_seen_at as started_at, data_end
    from warnings
    inner join cluster_spans using (cluster)
    anti join pasted_objects using (cluster, subject)
    where reason = 'NodeNotReady' and subject like 'Node/%' and not list_contains(kinds, 'Node')
),

outages as (
    select
        cluster, subject, started_at, data_end,
        min(happened_at) filter (reason = 'NodeReady' and happened_at >= started_at) as ended_at,
        bool_or(is_node_removal(reason)) is true as was_removed
    from reports
    left join node_events using (cluster, node)
    group by cluster, subject, started_at, data_end
)

select
    cluster, subject, started_at, ended_at,
    -- Events are kept for an hour, so their silence says nothing of the time after that.
    coalesce(ended_at, least(data_end, plus_seconds(started_at, 3600))) as known_until,
    ended_at is null and known_until = data_end as is_still_reported
from outages
anti join (select cluster, subject from warnings where reason = 'NodeNotSchedulable') using (cluster, subject)
where not was_removed
-- The kubelet and the node controller may both report it.
qualify row_number() over (partition by cluster, subject, ended_at order by started_at) = 1
