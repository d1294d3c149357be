-- One row per state that a node was seen in, from its last version in that state.
-- key: cluster, node_key, state
with last_versions as (
    select cluster, node_key, state, max(sequence) as sequence from daily_node_versions group by all
),

states as (
    select distinct on (cluster, node_key, state)
        cluster, node_key, state, sequence, node_uid, node, created_at, provider_id, has_address, is_ready, ready_changed_at, taints,
        is_terminating, cluster_api_name, allocatable, deleting_since, finalizers, whole_taints, is_cordoned, conditions, bad_conditions,
        is_excluded_from_lbs, labels,
        array_to_string(labels, chr(10)) as label_text
    from (select *, hash(node_uid) as node_key from stg_nodes)
    inner join last_versions using (cluster, node_key, state, sequence)
)

select
    cluster, node_key, state, sequence, node_uid, node, created_at, provider_id, has_address, is_ready, ready_changed_at, taints,
    is_terminating, cluster_api_name, is_excluded_from_lbs,
    -- Only what waits for a node reads these.
    {
        'labels': labels,
        'allocatable': allocatable,
        'taints': [taint for taint in whole_taints if taint.effect is distinct from 'PreferNoSchedule'],
        'is_cordoned': is_cordoned,
        'deleting_since': deleting_since,
        'finalizers': finalizers
    } as spec,
    condition_of(conditions, 'Ready').status as ready_status,
    if(is_ready, null, nullif(concat_ws(': ', condition_of(conditions, 'Ready').reason, condition_of(conditions, 'Ready').message), '')) as ready_message,
    [type for type in bad_conditions if type like '%Pressure'] as pressures,
    list_min([real_time(one.lastTransitionTime) for one in conditions if one.type like '%Pressure' and list_contains(bad_conditions, one.type)])
        as pressure_since,
    [concat_ws(': ', one.reason, one.message) for one in conditions if one.type = 'NetworkUnavailable' and one.status = 'True'][1] as network_message,
    -- The node problem detector and cloud agents add conditions of their own.
    [
        concat_ws(': ', one.type, one.message) for one in conditions
        if one.status = 'True' and regexp_matches(one.type, 'Problem|Deadlock|Readonly|Frequent|Unhealthy|Scheduled|Terminat|Corrupt')
    ] as other_problems,
    quantity(pair_value(allocatable, 'cpu')) as allocatable_cpu,
    quantity(pair_value(allocatable, 'memory')) as allocatable_memory,
    nullif(split_part(pool_pair, '=', 2), '') as node_pool,
    list_filter(string_split(label_text, chr(10)), lambda pair: pool_label(pair) is not null) as pool_labels,
    ephemeral_node(label_text) as ephemeral_kind,
    cluster_api_name is not null or coalesce(contains(label_text, 'cluster.x-k8s.io/'), false) as is_cluster_api
from (select *, pool_label(label_text) as pool_pair from states)
