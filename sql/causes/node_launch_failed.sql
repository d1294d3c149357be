-- One row per run of NodeClaims or scale-ups of a pool that never became nodes, and per pod that waited for those.
-- key: cluster, wait_id
-- means: A NodeClaim or a scale-up never became a node: the cloud refused it, or it did not register in time.
-- needs: events
-- outranks: node_pool_replaced, autoscaler_failing
with pools as (
    select
        *,
        format('Pool {} failed to get a node from {} on. Last failure: {}', pool, time_text(started_at), shorten_middle(detail)) as summary,
        coalesce(launch_advice(detail), if(
            has_time_out,
            'Pool owner: instances start but do not join. Read one''s console and kubelet log, and check its role, its image and its route to the API server.',
            'Pool owner: correct what the message names. The autoscaler''s log has the whole error.'
        )) as next_step
    from node_launch_waits
    where has_time_out is not null
),

claims as (
    select cluster, wait_id, subject as culprit, summary, next_step from pools

    union all by name

    select cluster, pods.wait_id, pools.subject as culprit, summary, next_step, pools.wait_id as waits_on, pools.started_at
    from (select *, unnest(pod_uids) as pod_uid from pools where is_overdue) as pools
    inner join scheduling_waits as pods using (cluster, pod_uid)

    union all by name

    -- GKE tells only the pods.
    select
        cluster, wait_id, 'NodePool/' || pool as culprit, message_pattern(scale_up_failure.message) as source,
        format('The scale-up for {} failed: {}', subject, quoted(scale_up_failure.message)) as summary,
        coalesce(launch_advice(scale_up_failure.message), 'Pool owner: correct what the message names. The autoscaler''s log has the whole error.') as next_step,
        [fact(scale_up_failure.failed_at, subject, 'event', quoted(scale_up_failure.message))] as evidence
    from scheduling_waits
    -- The autoscaler backs off for up to 30 minutes.
    where scale_up_failure is not null and seconds_between(scale_up_failure.failed_at, known_until) <= 2100
)

select cluster, wait_id, culprit, source, null::varchar as missing, summary, next_step, evidence, waits_on
from claims
qualify row_number() over (partition by cluster, wait_id order by started_at desc nulls last, waits_on) = 1
