-- One row per wait of a node that is short of disk, memory or process ids.
-- key: cluster, wait_id
-- means: A node has disk, memory or PID pressure, so it evicts pods and takes no new ones.
-- needs: nodes
-- gap: 600
-- onset: 900
with pressed as (
    select * from node_troubles where trouble = 'node_under_pressure'
),

last_events as (
    select cluster, wait_id, arg_max(struct_pack(last_seen_at, said := reason || ': ' || warnings.message), (reason <> 'EvictionThresholdMet', last_seen_at, reason)) as event
    from pressed
    inner join warnings using (cluster, subject)
    where reason in ('EvictionThresholdMet', 'FreeDiskSpaceFailed', 'ImageGCFailed', 'SystemOOM')
        and last_seen_at >= plus_seconds(started_at, -60) and first_seen_at <= known_until
    group by all
)

select
    cluster,
    wait_id,
    subject as culprit,
    message as source,
    null::varchar as missing,
    sentences([
        if(
            known_until = started_at and is_pasted_uid(node_uid),
            format('Node {} came under {}. The text does not show whether that has passed.', node, message),
            format('Node {} {} under {}, so it takes no new pods.', node, if(is_current, 'is', 'was'), message)
        ),
        'Its kubelet said: ' || quoted(event.said),
        'It evicted ' || names_text(evicted_pods) || '.'
    ]) as summary,
    case
        when contains(message, 'disk') then 'Node owner: free or add disk space. Images, logs and emptyDir volumes are the usual users'
        when contains(message, 'memory') then 'Workload owners: find the pods that use more memory than they request, and raise their requests or set limits'
        else 'Workload owners: find the pod that leaks processes. The node''s owner can set podPidsLimit'
    end || ': ' || command_to_see(subject, is_current) as next_step,
    [fact(event.last_seen_at, subject, 'event', quoted(event.said))] as evidence,
    evicted_pods as affected
from pressed
left join last_events using (cluster, wait_id)
left join pods_of_unhealthy_nodes using (cluster, wait_id)
