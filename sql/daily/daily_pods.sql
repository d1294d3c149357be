-- One row per pod and owner. `merged_pods` merges these.
-- key: cluster, pod_uid, namespace, pod, owner_kind, owner_name
with summaries as (
    select
        cluster,
        pod_uid,
        namespace,
        pod,
        owner_kind,
        owner_name,
        max(sequence) as last_sequence,
        min(created_at) as created_at,
        max(observed_at) as last_seen_at,
        min(observed_at) filter (is_deleted) as deleted_at,
        min(observed_at) filter (phase in ('Succeeded', 'Failed')) as finished_at,
        min(observed_at) filter (is_terminating) as terminating_at,
        max(node) as node,
        max(priority) as priority,
        max(priority_class) as priority_class,
        bool_or(node is null) as was_unscheduled,
        -- Binding sets the node and the condition in one write, so a node without the condition was given at creation.
        bool_or(is_mirror or owner_kind is not distinct from 'Node' or (node is not null and scheduled is null)) as is_self_placed,
        min(real_time(scheduled.lastTransitionTime)) filter (scheduled.status = 'True') as scheduled_at,
        min(observed_at) filter (node is not null and origin = 'watch') as bound_at,
        min(real_time(ready.lastTransitionTime)) filter (ready.status = 'True') as ready_at,
        max(observed_at) filter (phase = 'Pending' and node is not null) as starting_until,
        min(observed_at) filter (phase in ('Running', 'Succeeded', 'Failed')) as started_seen_at,
        min(running_since) as running_at,
        max(observed_at) filter (has_gates or scheduled.reason = 'SchedulingGated') as gated_until,
        min(observed_at) filter (not has_gates and scheduled.reason is distinct from 'SchedulingGated') as ungated_at,
        bool_or(has_gates) as had_gates,
        min(observed_at) filter (not has_gates) as gateless_at,
        list(distinct {'seen_at': observed_at, 'text': refusal}) filter (refusal <> '') as refusals,
        arg_max({'node_selector': node_selector, 'node_terms': node_terms, 'tolerations': tolerations}, sequence) filter (refusal is not null)
            as placement,
        arg_max(refusal, sequence) as last_refusal,
        max(sequence) filter (refusal is not null) as refusal_sequence,
        arg_max(waiting_reason, sequence) as waiting_reason,
        max(sequence) filter (waiting_reason is not null) as waiting_sequence,
        max(array_to_string(flatten([container.resources.requests for container in containers]), ',')) as requests,
        max(restarts) as restarts,
        min(restarts) as first_restarts,
        min(transition_to_true(conditions, 'PodReadyToStartContainers')) as sandbox_ready_at,
        min(transition_to_true(conditions, 'Initialized')) as initialized_at,
        min(first_start_of_all(statuses)) as containers_started_at,
        min(real_time(coalesce(init_statuses[1].state.running.startedAt, init_statuses[1].state.terminated.startedAt))) as init_started_at,
        bool_or(init_statuses is not null) as has_init_statuses,
        max(concat_ws(': ', reason, left(message, 500))) filter (phase = 'Failed' and reason <> '') as failure,
        bool_or(phase = 'Failed') as has_failed,
        arg_max(array_to_string(labels, ','), sequence) as label_text,
        max(scheduler_name) as scheduler_name,
        coalesce(max(containers[1].image), '') as image,
        max(array_to_string([container.image for container in containers], ' ')) as images,
        max(array_to_string([coalesce(volume.persistentVolumeClaim.claimName, pod || '-' || volume.name) for volume in volumes], ',')) as claim_names,
        bool_or(list_contains(annotations, 'karpenter.sh/do-not-disrupt=true')) as is_not_to_be_disrupted,
        arg_max(node_selector, sequence) as node_selector,
        arg_max(node_terms, sequence) as node_terms
    from (
        select *, if(scheduled.status = 'False' and scheduled.reason is distinct from 'SchedulingGated', scheduled.message, null) as refusal
        from stg_pods
    )
    group by all
),

with_pools as (
    select
        *,
        list_filter(node_selector, lambda pair: pool_label(pair) is not null) as selected_pools,
        [
            [
                pair
                for pair in flatten([
                    [expression.key || '=' || wanted for wanted in expression."values"]
                    for expression in term.matchExpressions if expression.operator = 'In'
                ])
                if pool_label(pair) is not null
            ]
            for term in node_terms
        ] as pools_by_term,
        case
            when owner_kind = 'Node' then ref('Pod', namespace, replace(pod, '-' || owner_name, ''))
            when owner_kind is not null then workload_of(owner_kind, namespace, owner_name)
            else ref('Pod', namespace, pod)
        end as workload
    from summaries
),

-- The rules are slow, and a workload has many pods.
controllers as (
    select workload, image, controller_name(concat_ws(' ', if(contains(name, '/'), name, '/' || name), image)) as controller
    -- A table shows no owner, and may show no namespace.
    from (select distinct workload, image, without_kind(if(owner_kind is null, without_pod_suffix(workload), workload)) as name from with_pools)
)

select
    cluster, pod_uid, namespace, pod, owner_kind, owner_name, node, priority, priority_class, requests, was_unscheduled,
    is_self_placed, created_at, gated_until, ungated_at, had_gates, gateless_at, scheduled_at, bound_at, starting_until, started_seen_at, running_at,
    ready_at, finished_at, terminating_at, deleted_at, last_seen_at, last_refusal, refusal_sequence, waiting_reason,
    waiting_sequence, restarts, first_restarts, sandbox_ready_at, initialized_at, containers_started_at, init_started_at,
    has_init_statuses, failure, has_failed, label_text, scheduler_name, claim_names, is_not_to_be_disrupted, refusals, placement, images,
    last_sequence as sequence,
    node_terms[1].matchFields[1]."values"[1] as target_node,
    list_sort(list_distinct(flatten([blockers_in(refusal.text) for refusal in refusals]))) as blockers,
    -- Terms are alternatives: one that names no pool lets the pod go anywhere.
    coalesce(
        nullif(selected_pools, []),
        if(list_min([coalesce(len(pools), 0) for pools in pools_by_term]) > 0, list_sort(list_distinct(flatten(pools_by_term))), null)
    ) as wanted_pools,
    workload,
    -- Charts run their controller's image in a Job, too.
    if(owner_kind = 'Job', null, controller) as controller,
    coalesce(owner_kind = 'DaemonSet' and node_initializer(owner_name) is not null, false) as is_initializer
from with_pools
left join controllers using (workload, image)
