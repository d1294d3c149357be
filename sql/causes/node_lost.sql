-- One row per wait of a node whose kubelet stopped reporting.
-- key: cluster, wait_id
-- means: Ready is Unknown: the kubelet stopped reporting. It says what came just before, and which pods are stuck.
-- needs: nodes
-- gap: 300
-- onset: 300
with lost as (
    select * from node_troubles where trouble = 'node_lost'
),

last_events as (
    select cluster, wait_id, arg_max(struct_pack(last_seen_at, reason, said := warnings.message), (reason <> 'NodeNotSchedulable', last_seen_at, reason)) as event
    from lost
    inner join warnings using (cluster, subject)
    where last_seen_at between plus_seconds(trouble_since, -900) and plus_seconds(trouble_since, 60) and reason not in ('NodeNotReady', 'InvalidDiskCapacity', 'DisruptionBlocked')
    group by all
)

select
    cluster,
    wait_id,
    subject as culprit,
    'nodes' as source,
    null::varchar as missing,
    sentences([
        format(
            'The kubelet of node {} stopped reporting{}, so Ready {} Unknown.',
            -- Text that was cut off may show no time but that of the node's creation.
            node, if(stage = 'node_start' and known_until = started_at, '', ' at ' || time_text(trouble_since)), if(is_current, 'is', 'was')
        ),
        'Its last report was: ' || quoted(last_report),
        if(list_contains(taints, 'node.cloudprovider.kubernetes.io/shutdown'), 'The cloud says that its instance is shut down.', null),
        format('Just before: {}: {}', event.reason, quoted(event.said)),
        'It reported ' || quoted(names_text(other_problems)),
        'It ran pods of ' || names_text(workloads) || '.',
        'Stuck in Terminating until the node returns or is deleted: ' || names_text(terminating_pods) || '.'
    ]) as summary,
    'Node owner: see in its console whether the machine runs and reaches the API server, and read the kubelet''s log. ' || if(
        is_current,
        format('If it is gone for good, delete the Node, which frees its pods and volumes: kubectl describe node {}', node),
        'Its history: kubelag explain ' || subject
    ) as next_step,
    [fact(event.last_seen_at, subject, 'event', event.reason || ': ' || quoted(event.said))] as evidence,
    list_concat(workloads, terminating_pods) as affected
from lost
left join last_events using (cluster, wait_id)
left join pods_of_unhealthy_nodes using (cluster, wait_id)
