-- One row per pod that waits for a node which its autoscaler cannot even ask for.
-- key: cluster, wait_id
-- means: The autoscaler errs in every round, or a NodePool's NodeClass is not ready.
-- needs: pods
-- outranks: pods_unschedulable, nodes_drained
with pods as (
    select *
    from scheduling_waits
    inner join usable_nodes using (cluster, wait_id)
    anti join unbound_claims using (cluster, wait_id)
    where awaited_node.wait_id is null and target_node is null and blocker <> 'other'
        -- An autoscaler that has just asked for a node for the pod works. One that asked only towards the end had been mended.
        and not coalesce(regexp_matches(autoscaler_answer, 'should schedule on|triggered scale-up') and is_still_warned(answered_at, known_until)
            and (is_current or answered_at <= judged_at), false)
),

pools as (
    select
        pods.cluster, wait_id, pools.subject as culprit, pools.known_until as failed_at, 'condition' as channel, problem as error,
        pool is null and exists (
            select 1 from object_states as other
            where other.cluster = pods.cluster and other.kind = 'NodePool' and other.problem is null and other.seen_from <= pods.known_until
                and coalesce(other.ended_at > judged_at, true)
        ) as has_other_pools
    from pods
    inner join state_problems as pools on pods.cluster = pools.cluster and kind = 'NodePool' and coalesce('NodePool/' || pool = pools.subject, true)
    where pools.started_at <= judged_at and is_recent(pools.known_until, judged_at)
),

rounds as (
    select pods.cluster, wait_id, errors.subject as culprit, last_at as failed_at, 'log' as channel, text as error
    from pods
    inner join controller_errors as errors on pods.cluster = errors.cluster and error_class = 'autoscaler_round'
    asof left join (select cluster, started_at as read_from, ended_at as read_until from observed_spans where source = 'logs') as logs
        on errors.cluster = logs.cluster and last_at >= read_from
    where errors.started_at < last_at and errors.started_at <= judged_at and is_still_warned(last_at, known_until)
        and (may_use_karpenter or not contains(errors.pod, 'karpenter'))
        -- A round takes seconds, so minutes of log without the error show that it is over.
        and (read_until is null or seconds_between(last_at, least(read_until, judged_at)) <= 180)
        -- An autoscaler that answers the pod gets through its rounds.
        and not coalesce(answered_at >= errors.started_at and (is_current or answered_at <= last_at) and is_still_warned(answered_at, known_until)
            and autoscaler_answer not like '%no nodepools%', false)
),

answers as (
    select cluster, wait_id, 'NodePool/' || pool as culprit, answered_at as failed_at, 'event' as channel, autoscaler_answer as error
    from pods
    where regexp_matches(autoscaler_answer, '(?i)node ?class\w* .{0,80}not (ready|found)|node ?pool .{0,80}not ready|resolving node ?class')
),

of_pods as (
    select
        cluster,
        wait_id,
        culprit,
        coalesce(culprit, '') as source,
        if(has_other_pools, 'Other NodePools are ready: that the pod needs this one is inferred.', null) as missing,
        format(
            '{}, so no node comes for {}. {}',
            case channel when 'condition' then culprit || ' is not ready' when 'log' then 'The autoscaler, ' || without_kind(culprit) || ', fails in every round' else 'The autoscaler cannot use its pool' end,
            subject, quoted(error)
        ) as summary,
        if(
            channel = 'log',
            format('Cluster operator: remove what the error names, and read the log around it: kubectl logs {}{}', split_part(culprit, '/', -1), coalesce(' -n ' || namespace_of(culprit), '')),
            'Pool owner: see which condition of the pool''s NodeClass is False, and correct its selectors or role: kubectl describe ' || coalesce(kubectl_target(culprit), 'nodepools')
        ) as next_step,
        [fact(failed_at, coalesce(culprit, subject), channel, quoted(error))] as evidence
    from (from pools union all by name from rounds union all by name from answers)
    inner join pods using (cluster, wait_id)
    -- With other pools at hand, an answer that does not name this one is about them.
    where not (has_other_pools is true and coalesce(not contains(autoscaler_answer, without_kind(culprit)), false))
    qualify row_number() over (partition by cluster, wait_id order by channel, failed_at desc, culprit) = 1
)

select cluster, wait_id, culprit, source, missing, summary, next_step, evidence, subject, stage, impact, started_at, known_until, is_still_reported
from (
    from of_pods

    union all by name

    -- Without pods, nothing is known to wait. This is never overdue, and answers one who has only the log.
    select
        cluster, wait_id_of(cluster, subject, 'controller', started_at, error_class) as wait_id, subject, subject as culprit, 'controller' as stage,
        'not_reconciling' as impact, started_at, last_at as known_until, is_recent(last_at, data_end) as is_still_reported,
        'The autoscaler fails before it can ask for a node. ' || quoted(text) as summary,
        'Cluster operator: remove what the error names, and read the log around it.' as next_step
    from controller_errors
    inner join cluster_spans using (cluster)
    where error_class = 'autoscaler_round' and not list_contains(kinds, 'Pod')
)
