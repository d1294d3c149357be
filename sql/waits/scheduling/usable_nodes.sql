-- One row per wait of a refused pod: what blocks it, judged only by the nodes that it could use.
-- key: cluster, wait_id
with counts as (
    select
        cluster, spec_key, judged_at,
        count(*) as selected_nodes,
        count(*) filter (is_meant and is_closed is not true) as open_nodes,
        count(*) filter (is_meant and is_large_enough) as large_nodes,
        list_sort(list(node) filter (is_meant and is_closed and not list_has_any(lacks, ['cpu', 'memory']))) as closed_nodes,
        bool_and(list_contains(lacks, 'cpu')) filter (is_meant) as do_all_lack_cpu,
        bool_and(list_contains(lacks, 'memory')) filter (is_meant) as do_all_lack_memory,
        list_sort(list_distinct(flatten(list(untolerated_taints)))) as untolerated_taints,
        list_sort(list_distinct(list(instance_type) filter (is_meant))) as instance_types,
        list_distinct(flatten(list(offered_devices) filter (is_meant))) as offered_devices
    from matching_nodes
    group by all
),

node_counts as (
    select moments.cluster, judged_at, count(*) as node_count
    from (select distinct cluster, judged_at from refused_pods) as moments
    inner join node_identities as nodes on moments.cluster = nodes.cluster and created_at <= judged_at and coalesce(deleted_at, 'infinity') > judged_at
    group by all
),

judged as (
    select
        *,
        placement is not null and coalesce(node_count, 0) > 0 as are_nodes_known,
        case
            when has_passed_a_node or reasons = ['no_nodes']
                then coalesce([reason for reason in scheduler_blocker_all(scheduler_reasons(detail)) if list_contains(reasons, reason)][1], 'other')
            -- The scheduler looks at cordons and taints first, so it may never mention the selector or the size.
            when are_nodes_known and selected_nodes is null and (target_node is null or list_contains(reasons, 'node_selector')) then 'node_selector'
            when do_all_lack_memory then 'insufficient_memory'
            when do_all_lack_cpu then 'insufficient_cpu'
            when are_nodes_known and closed_node.stage = 'cordon' then 'unschedulable'
            when are_nodes_known and selected_nodes > 0 and list_contains(reasons, 'taint') then 'taint'
            else [reason for reason in ['node_selector', 'taint', 'unschedulable'] if list_contains(reasons, reason)][1]
        end as blocker
    from refused_pods
    left join counts using (cluster, spec_key, judged_at)
    left join nodes_out_of_use using (cluster, spec_key, judged_at)
    left join node_counts using (cluster, judged_at)
)

select
    cluster, wait_id, judged_at, blocker, reasons, are_nodes_known, closed_nodes, instance_types,
    [device for device in regexp_extract_all(detail, 'Insufficient (\S+/[\w-]+(?:\.[\w-]+)*)', 1) if list_contains(offered_devices, device) is not true] as devices,
    if(has_passed_a_node, null, untolerated_taints) as untolerated_taints,
    coalesce(selected_nodes, 0) as selected_nodes,
    coalesce(open_nodes, 0) as open_nodes,
    coalesce(large_nodes, 0) as large_nodes,
    -- Beside nodes that are merely full, a node is to blame only if it failed just before, or was started for the pod.
    if(
        (not has_passed_a_node and open_nodes = 0) or (list_has_any(named_blockers, ['taint', 'unschedulable']) and (
            blocker in ('pod_affinity', 'topology_spread', 'volume') or closed_node.since >= plus_seconds(started_at, -900)
        ) and not regexp_matches(detail, 'unbound immediate|find available persistent')),
        closed_node,
        null
    ) as awaited_node
from judged
