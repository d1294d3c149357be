-- One row per node that waited too long for the cloud controller, although no initializer was kept from being scheduled.
-- key: cluster, wait_id
-- means: A node kept the `uninitialized` taint and lacked its address or providerID, while syncs failed or until it was overdue.
-- needs: nodes
-- outranks: startup_taint_stuck, node_network_not_ready, node_not_ready, node_lost, node_under_pressure
with waiting_nodes as (
    select * from uninitialized_nodes where not is_never_offered and unscheduled_pod_uid is null
),

waiting_daemons as (
    select wait_id, min(pods.subject) as waiting_daemon
    from waiting_nodes
    inner join pod_placements as pods on waiting_nodes.cluster = pods.cluster and waiting_nodes.node = pods.target_node
    where last_pod_uid is null and refusal_text is not null
        and seconds_between(greatest(waiting_since, started_at), least(waited_until, faulty_until)) >= faulty_seconds / 2
        -- The cure must have followed this pod, and not freed it.
        and coalesce(waited_until < cured_at, true)
    group by wait_id
),

initializers as (
    select distinct cluster, created_at, max(known_until) over (partition by cluster order by created_at) as some_lived_until
    from notable_pods
    where is_initializer
),

cloud_controller_gaps as (
    select cluster, wait_id as gap_id, started_at as gap_from, known_until as gap_until
    from leadership_waits
    where is_overdue and regexp_matches(subject, '/[^/]*cloud-(controller-manager|provider)[^/]*$') and not contains(subject, 'migration')
),

cases as (
    select
        nodes.*,
        waiting_daemon,
        last_pod.subject as initializer,
        last_pod.scheduled_at,
        last_pod.running_at,
        case
            when initializer is null then null
            when last_pod.waiting_reason in ('ErrImagePull', 'ImagePullBackOff') then 'could not pull its image'
            when last_pod.restarts > 0 or last_pod.waiting_reason like '%Err%' then 'was crashing'
            when last_pod.running_at is null or last_pod.running_at > plus_seconds(nodes.started_at, faulty_seconds / 2)
                then 'was still pulling its image or starting'
            else 'was running'
        end as initializer_state,
        coalesce(some_lived_until >= nodes.started_at, false) as has_initializers,
        coalesce(pods_watched.ended_at >= nodes.started_at, false) as were_pods_watched,
        if(seconds_between(greatest(gap_from, nodes.started_at), least(gap_until, faulty_until)) >= faulty_seconds / 2 and gap_id is not null, gap_id, null)
            as gap_id
    from waiting_nodes as nodes
    left join waiting_daemons using (wait_id)
    left join pod_placements as last_pod on nodes.cluster = last_pod.cluster and last_pod_uid = last_pod.pod_uid
    asof left join (select * from observed_spans where source = 'pods') as pods_watched
        on nodes.cluster = pods_watched.cluster and faulty_until >= pods_watched.started_at
    asof left join initializers on nodes.cluster = initializers.cluster and faulty_until >= initializers.created_at
    asof left join cloud_controller_gaps as gaps on nodes.cluster = gaps.cluster and faulty_until >= gap_from
),

lasting as (
    select
        cluster,
        wait_id,
        subject as culprit,
        coalesce(initializer_state, if(has_initializers, 'no initializer', 'the cloud controller')) as source,
        if(has_initializers, null, gap_id) as waits_on,
        coalesce(cases.missing, case
            when waiting_daemon is not null
                then format('{} could not be scheduled on it meanwhile. If that pod initializes nodes, it is the deeper cause.', waiting_daemon)
            when initializer is null and not were_pods_watched
                then 'Pods were not watched, so an initializer that could not be scheduled may not show.'
        end) as missing,
        sentences([
            'Node ' || fault_text || ', waiting for the cloud controller to initialize it and remove its uninitialized taint.',
            case
                when initializer is not null then format('Its initializer, {}, {}.', without_kind(initializer), initializer_state)
                when has_initializers then 'Its initializer pod was absent, although other nodes have one.'
                else 'No initializer pod was seen; without one, that is the work of the cloud-controller-manager.'
            end,
            if(first_failed_at is null, 'No load balancer failure was traced to it.', shared_harm_text)
        ]) as summary,
        case
            when initializer is not null and is_current then 'Cluster operator: see what holds the initializer up: kubectl describe ' || kubectl_target(initializer)
            when initializer is not null then format(
                'Cluster operator: see what held the initializer up: kubelag explain {}. If the provider manages it, take that to its support.', initializer
            )
            when has_initializers then format(
                'Cluster operator: compare the node''s labels and taints with what the cloud-node-manager DaemonSet selects: kubectl describe node {}. If the provider manages it, ask its support.', node
            )
            else format(
                'Cluster operator: search the cloud-controller-manager''s log for {}, and check that it has a leader and can find the instance. On a managed control plane, ask the provider.', node
            )
        end as next_step,
        cases.evidence || [
            fact(scheduled_at, initializer, 'object', 'The initializer was scheduled, and ' || initializer_state || '.'),
            fact(running_at, initializer, 'object', 'The initializer started.')
        ] as evidence,
        impact,
        first_failed_at as started_at,
        cured_at as ended_at,
        victims as affected
    from cases
)

select cluster, wait_id, culprit, source, waits_on, missing, summary, next_step, evidence, impact, started_at, ended_at, affected
from (
    from lasting

    union all by name

    -- A paste may not show how long the node has had the taint.
    select
        cluster, wait_id, subject as culprit,
        format('Node {} has the uninitialized taint, so it waits for the cloud controller.', without_kind(subject)) as summary,
        'Cluster operator: check that a cloud-controller-manager runs, and search its log for this node.' as next_step
    from node_start_waits
    semi join pasted_objects using (cluster, subject)
    anti join uninitialized_nodes using (cluster, wait_id)
    where is_current and contains(detail, '/uninitialized')
)
