-- One row per node that refused pods select, with what kept them off it at that moment.
-- key: cluster, spec_key, judged_at, node_uid
with specs as (
    select cluster, spec_key, placement, requests, target_node, min(judged_at) as first_at, max(judged_at) as last_at
    from refused_pods
    where placement is not null
    group by all
),

pairs as (
    select specs.*, node_uid, node, spec, is_ready, network_message, started_at, ended_at
    from specs inner join node_states as states on specs.cluster = states.cluster and target_node = node
    union all
    select specs.*, node_uid, node, spec, is_ready, network_message, started_at, ended_at
    from specs inner join node_states as states on specs.cluster = states.cluster and started_at <= last_at and coalesce(ended_at, 'infinity') > first_at
    where target_node is null
),

matched as (
    select *, list_filter(spec.taints, lambda taint: not is_tolerated(taint, placement.tolerations)) as untolerated
    from pairs
    where selects_node(placement.node_selector, placement.node_terms, spec.labels)
),

selected as (
    select
        cluster, spec_key, node_uid, node, started_at, ended_at,
        list_filter(untolerated, lambda taint: not is_state_taint(taint.key)) as own_taints,
        [taint.key for taint in untolerated] as untolerated_taints,
        pair_value(spec.labels, 'node.kubernetes.io/instance-type') as instance_type,
        [split_part(pair, '=', 1) for pair in spec.allocatable if contains(pair, '/') and not ends_with(pair, '=0')] as offered_devices,
        -- A node's conditions may be ahead of its taints.
        len(untolerated) > 0 or (spec.is_cordoned and target_node is null) or (
            (not is_ready or network_message is not null) and target_node is null
            and not is_tolerated({'key': 'node.kubernetes.io/not-ready', 'value': '', 'effect': 'NoSchedule'}, placement.tolerations)
        ) as is_closed,
        coalesce([
            resource for resource in list_distinct([split_part(pair, '=', 1) for pair in string_split(requests, ',') if pair <> ''])
            if requested(requests, resource) > coalesce(quantity(pair_value(spec.allocatable, resource)), if(resource in ('cpu', 'memory'), 'inf'::double, 0))
        ], []) as lacks
    from matched
)

select
    cluster, spec_key, judged_at, node_uid, node, untolerated_taints, instance_type, offered_devices, is_closed, lacks,
    len(lacks) = 0 as is_large_enough,
    -- A taint that says what a node is for keeps the pod off for good. One that tells its state only closes it for now.
    coalesce(len(own_taints), 0) = 0 as is_meant
from (select distinct cluster, spec_key, judged_at from refused_pods)
inner join selected using (cluster, spec_key)
where started_at <= judged_at and coalesce(ended_at > judged_at, true)
