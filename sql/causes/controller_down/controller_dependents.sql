-- One row per wait that a failing controller holds up.
-- key: cluster, wait_id
with needs as (
    -- A load balancer that reports errors has a controller that runs.
    select
        cluster, wait_id, started_at, waits.known_until, waits.is_current, waits.subject,
        case
            when controller is not null and controller <> 'the cloud-controller-manager' then [controller]
            when kind = 'Service' then ['the cloud-controller-manager', 'MetalLB', 'kube-vip', 'k3s'' ServiceLB']
        end as names
    from lb_address_waits as waits
    inner join load_balancers using (cluster, uid)
    where is_overdue and waits_on is null
        and (cluster, waits.subject) not in (select cluster, subject from lb_sync_waits where ended_at is null and is_still_reported)

    union all by name

    select cluster, wait_id, started_at, known_until, is_current, [controller_of(finalizer) for finalizer in finalizers] as names from deletion_waits where is_overdue

    union all by name

    select cluster, wait_id, started_at, known_until, is_current, unnest(workloads) as wanted_workload from leadership_waits where is_overdue

    union all by name

    select cluster, wait_id, started_at, known_until, is_current, ['kube-controller-manager'] as names from pod_creation_waits where refusal is null and rejection is null

    union all by name

    select cluster, wait_id, started_at, faulty_until as known_until, is_current, ['the cloud-controller-manager'] as names
    from uninitialized_nodes
    where not is_never_offered and last_pod_uid is null

    union all by name

    select waits.cluster, wait_id, waits.started_at, known_until, waits.is_current, node as own_node, taint as driver
    from node_start_waits as waits
    inner join startup_taints using (cluster, node_uid)
    where is_overdue and held_until >= known_until

    union all by name

    select
        cluster, wait_id, started_at, known_until, is_current,
        case
            when len(devices) > 0 and selected_nodes > 0 then ['a device plugin']
            when pool is null then ['cluster-autoscaler', 'Karpenter']
            else [if(may_use_karpenter, 'Karpenter', 'cluster-autoscaler')]
        end as names
    from scheduling_waits
    inner join usable_nodes using (cluster, wait_id)
    where controller is null and target_node is null and awaited_node.wait_id is null
        -- An autoscaler that answers runs. But a wait that is over ends with its answer, however long it was down.
        and (len(devices) > 0 or not is_current or not coalesce(is_still_warned(answered_at, known_until), false))
        and (blocker like 'insufficient%' or blocker in ('too_many_pods', 'no_nodes') or (blocker = 'node_selector' and pool is not null))

    union all by name

    select cluster, wait_id, started_at, known_until, is_current, provisioner as driver
    from scheduling_waits
    inner join unbound_claims using (cluster, wait_id)
    where report.reason is distinct from 'ProvisioningFailed'

    union all by name

    select
        cluster, wait_id, started_at, known_until, is_open as is_current,
        if(error_class in ('readiness_gate_stuck', 'volume_attach_failed'), null, node) as own_node,
        if(error_class like 'volume%', nullif(regexp_extract(message, '(?:driver name|CSI driver|external-attacher of|plugins/) ?([\w.-]+\.\w+)', 1), ''), null) as driver,
        case when start_step(error_class) = 2 then ['the CNI'] when error_class = 'readiness_gate_stuck' then [controller_of(gate)] end as names
    from pod_errors
    where error_class like 'volume%' or error_class = 'readiness_gate_stuck' or (start_step(error_class) = 2 and regexp_matches(message, '(?i)network|cni'))
)

select needs.cluster, needs.wait_id, controllers.wait_id as controller_wait_id, controllers.subject as controller_subject
from needs
inner join failing_controllers as controllers on needs.cluster = controllers.cluster and if(own_node is null, not has_sound_replica, own_node = node)
where needs.wait_id <> controllers.wait_id and (controllers.is_overdue or is_scaled_to_zero or wanted_workload is not null)
    and (list_contains(names, controller) or wanted_workload = workload or (role in ('storage', 'network') and is_workload_of_driver(workload, driver)))
    and (controller <> 'k3s'' ServiceLB' or contains(workload, '/svclb-' || split_part(needs.subject, '/', -1)))
    and if(
        needs.is_current,
        is_open,
        overlap_seconds(needs.started_at, needs.known_until, controllers.started_at, controllers.known_until) >= seconds_between(needs.started_at, needs.known_until) / 2
    )
    -- What was already waiting while the controller was seen to work waits for something else.
    and (sound_since is null or seconds_between(greatest(needs.started_at, sound_since), controllers.started_at) <= 1800)
qualify row_number() over (partition by needs.cluster, needs.wait_id order by error_class is null, controllers.started_at, controllers.wait_id) = 1
