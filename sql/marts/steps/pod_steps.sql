-- One row per pod: the steps from its creation until it was first Ready, and its node's.
-- key: cluster, pod_uid
-- unfinished: false
-- spans: created_at
with pods as (
    select
        *,
        coalesce(pods.scheduled_at, if(was_unscheduled, bound_at, null)) as placed_at,
        -- A condition keeps only its last change. That is its first if the pod was seen before it, or if it came soon after the start.
        starting_until is not null or was_unscheduled or (first_restarts = 0 and seconds_between(coalesce(containers_started_at, running_at), ready_at) <= 1800)
            as is_first_ready
    from merged_pods('daily_pods') as pods
    where created_at is not null
),

pulls as (
    -- Rounded, since a sum of doubles depends on their order.
    select cluster, pod_uid, round(sum(pull.seconds), 6) as image_pull_seconds, round(sum(pull.seconds) filter (pull.is_during_init), 6) as init_pull_seconds
    from (
        select
            cluster, pod_uid, pulls.image,
            arg_min({'seconds': total_seconds, 'is_during_init': first_seen_at > init_started_at and first_seen_at < initialized_at}, (first_seen_at, event_uid)) as pull
        from image_pulls as pulls
        inner join pods using (cluster, pod_uid)
        -- A later pull is for a restart.
        where reason = 'Pulled' and coalesce(first_seen_at <= plus_seconds(containers_started_at, clock_slack()), first_restarts = 0)
        group by all
    )
    group by all
),

-- A node has a row from its start, and one from each upgrade in place.
hosts as (
    select
        cluster, nodes.node, nodes.node_pool, nodes.created_at, if(position > 1, since_at, nodes.created_at) as since_at,
        if(is_unfinished, 'infinity', usable_at) as usable_at,
        instance_type, zone, capacity_type, os_image, kubelet_version, runtime_version
    from node_milestones as nodes
    left join node_traits using (cluster, node_uid)
)

select
    pods.cluster, namespace, pod, pod_uid, workload, pods.node, hosts.node_pool, instance_type, zone, capacity_type, os_image, kubelet_version,
    runtime_version, is_initializer, pods.created_at,
    was_unscheduled or not is_self_placed as is_scheduler_placed,
    released_at(pods.created_at, gated_until, ungated_at, placed_at) as released_at,
    placed_at as scheduled_at,
    if(is_first_ready, sandbox_ready_at, null) as sandbox_ready_at,
    if(is_first_ready, init_started_at, null) as init_started_at,
    if(is_first_ready, initialized_at, null) as initialized_at,
    coalesce(containers_started_at, if(first_restarts = 0, running_at, null)) as started_at,
    if(is_first_ready, pods.ready_at, null) as ready_at,
    pods.ready_at is not null as has_been_ready,
    finished_at is not null as has_finished,
    has_failed,
    if(pods.ready_at is null, last_seen_at, null) as last_unready_at,
    least(terminating_at, deleted_at, finished_at) as stopped_at,
    image_pull_seconds,
    init_pull_seconds,
    hosts.created_at as node_created_at,
    -- Only a node that was starting matters, and its later fate must not change the pod's row.
    if(hosts.usable_at > pods.created_at, least(hosts.usable_at, plus_seconds(greatest(pods.created_at, placed_at, sandbox_ready_at, init_started_at, containers_started_at, running_at, pods.ready_at), 60)), null) as node_usable_at
from pods
left join pulls using (cluster, pod_uid)
asof left join hosts
    on pods.cluster = hosts.cluster and pods.node = hosts.node and plus_seconds(coalesce(placed_at, pods.created_at), clock_slack()) >= hosts.since_at
