-- One row per wait of a controller or of its pod, with its own reason.
-- key: cluster, wait_id
with pod_waits as (
    select
        cluster, wait_id, stage, waits.subject, waits.workload, waits.controller, owner_kind, pod_uid, waits.node, waits.started_at, waits.known_until,
        waits.is_open, waits.is_overdue, error_class, error_text, evidence
    from stuck_pods as waits
    left join (select cluster, wait_id, error_class, error_text, evidence from pod_errors) using (cluster, wait_id)
    where controller is not null

    union all by name

    select
        cluster, wait_id, stage, subject, workload, controller, owner_kind, pod_uid, target_node as node, started_at, known_until,
        is_current as is_open, is_overdue, awaited_node.wait_id as node_wait_id,
        'It cannot be scheduled: ' || coalesce(quoted(detail), 'no scheduler has answered.')
            || coalesce(' It does not tolerate ' || names_text(untolerated_taints) || '.', '') as error_text,
        if(detail is null, 'scheduler_not_responding', 'pods_unschedulable') as error_class
    from scheduling_waits
    left join (select cluster, wait_id, awaited_node, untolerated_taints from usable_nodes) using (cluster, wait_id)
    where controller is not null and (is_overdue or is_current)
        -- One who pastes a controller's Pending pod asks what holds that pod.
        and not is_pasted_uid(pod_uid)
),

sound_replicas as (
    select waits.cluster, wait_id
    from (select distinct cluster, workload, known_until from pod_waits) as moments
    inner join pod_waits as waits using (cluster, workload, known_until)
    where exists (
        select 1 from notable_pods as pods
        where pods.cluster = moments.cluster and pods.workload = moments.workload and pods.node is not null
            and coalesce(pods.containers_started_at, pods.scheduled_at, pods.created_at) <= plus_seconds(moments.known_until, -30)
            and least(pods.known_until, terminating_at, finished_at) >= moments.known_until
            and not exists (
                select 1 from pod_waits as other
                where other.cluster = pods.cluster and other.pod_uid = pods.pod_uid and other.started_at <= moments.known_until
                    and (other.is_open or other.known_until >= plus_seconds(moments.known_until, -30))
            )
    )
),

-- After a migration, the old release or the old autoscaler is often left at zero.
replaced as (
    select waits.cluster, wait_id
    from (select *, controller_role(controller) as role from controller_waits where is_scaled_to_zero) as waits
    inner join (select *, controller_role(controller) as role from notable_pods where controller is not null) as pods using (cluster, role)
    where (pods.controller = waits.controller or role = 'autoscaler') and role <> 'storage' and pods.workload <> waits.workload
        and owner_kind = 'ReplicaSet' and pods.node is not null and least(pods.known_until, terminating_at, finished_at) >= waits.known_until
),

waits as (
    select *, (cluster, wait_id) in (select cluster, wait_id from sound_replicas) as has_sound_replica
    from pod_waits

    union all by name

    select
        cluster, wait_id, stage, subject, workload, controller, started_at, known_until, is_overdue, is_scaled_to_zero,
        (cluster, wait_id) in (select cluster, wait_id from replaced) as has_sound_replica,
        ended_at is null and (is_current or is_still_reported) as is_open,
        if(is_scaled_to_zero, 'It is scaled to zero.', 'It runs, and cannot list what it manages: ' || quoted(detail)) as error_text
    from controller_waits

    union all by name

    select
        cluster, wait_id, stage, subject, workload, started_at, known_until, is_overdue, quoted(detail) as error_text,
        controller_name(without_kind(workload)) as controller,
        ended_at is null and (is_current or is_still_reported) as is_open,
        (cluster, workload) in (select cluster, workload from notable_pods where is_current and started_seen_at is not null and finished_at is null) as has_sound_replica
    from pod_creation_waits
    where is_overdue and controller is not null
)

select
    cluster, wait_id, stage, subject, workload, controller, node, node_wait_id, started_at, known_until, is_overdue, error_class,
    has_sound_replica,
    is_open is true as is_open,
    is_scaled_to_zero is true as is_scaled_to_zero,
    controller_role(controller) as role,
    workload like 'DaemonSet/%' as is_per_node,
    coalesce(error_text, if(stage = 'pod_start', 'It has not started.', 'It is not Ready.')) as reason,
    evidence,
    -- From then until this wait, the workload had pods, they were watched, and none of them failed.
    if(watched_until >= started_at and first_pod_at is not null, greatest(watched_from, first_pod_at, max(known_until) over earlier), null) as sound_since
from waits
left join (select cluster, workload, min(created_at) as first_pod_at from notable_pods where controller is not null group by all) using (cluster, workload)
asof left join (select cluster as watched_cluster, started_at as watched_from, ended_at as watched_until from observed_spans where source = 'pods')
    on cluster = watched_cluster and started_at >= watched_from
window earlier as (partition by cluster, workload order by started_at, wait_id rows between unbounded preceding and 1 preceding)
