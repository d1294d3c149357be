-- One row per pod that the scheduler refused. If a node that it could use is itself waiting, the chain goes on to that node.
-- key: cluster, wait_id
-- means: Pods waited for any other reason. It quotes the scheduler and the autoscaler, and judges only by the nodes that the pod could use.
-- needs: pods
-- onset: 3600
with refused as (
    select * replace (coalesce(blocker, if(detail is null, 'none', scheduler_blocker(scheduler_reasons(detail))), 'other') as blocker)
    from scheduling_waits
    left join usable_nodes using (cluster, wait_id)
    where is_overdue or detail is not null or is_pasted_uid(pod_uid)
),

blocked as (
    select
        *,
        are_nodes_known and large_nodes = 0 and selected_nodes > 0 and blocker like 'insufficient%' as is_too_large,
        is_too_large and blocker = 'insufficient_other' and len(devices) > 0 as lacks_device,
        (
            select max(format('Its NodeClaim {} says: {}', claim, quoted(init_error))) from node_claims as claims
            where claims.cluster = refused.cluster and initialized_at is null and contains(autoscaler_answer, 'nodeclaim/' || claim)
        ) as claim_text,
        not are_nodes_known and blocker in ('taint', 'unschedulable') and regexp_matches(detail, '\{node\.(cloudprovider\.)?kubernetes\.io/|not ready|pressure')
            as are_nodes_unwell,
        list_concat(placement.node_selector, flatten([
            [concat_ws(' ', one.key, one.operator, array_to_string(one."values", ',')) for one in term.matchExpressions] for term in placement.node_terms
        ])) as selector_terms
    from refused
)

select
    cluster,
    wait_id,
    'NodePool/' || pool as culprit,
    awaited_node.wait_id as waits_on,
    -- A lack of room is shared by all who want the pool. These reasons lie in the workload's own spec.
    concat_ws('|', pool, blocker, case
        when blocker in ('volume', 'pod_affinity', 'topology_spread', 'host_port') or is_too_large or (blocker in ('node_selector', 'taint') and pool is null)
            then if(workload = subject, namespace_of(subject), workload)
    end) as source,
    blocker in ('none', 'other') as is_unknown,
    case
        when blocker = 'none' then 'No scheduler has given a reason.'
        when blocker = 'other' then 'No rule classifies the scheduler''s message.'
        when is_from_events then 'The pods were not seen: their wait is read from Events.'
        when are_nodes_unwell or (not are_nodes_known and blocker in ('node_selector', 'taint', 'unschedulable') and len(reasons) > 1)
            then 'The nodes were not seen, so which of them the pod could use, and what is wrong with those, is inferred.'
    end as missing,
    sentences([
        format(
            '{}{} could not be scheduled{} for {}{}.',
            subject, if(workload = subject, '', ' of ' || workload), coalesce(' on pool ' || pool, ''), duration_text(waited_seconds),
            case
                when blocker = 'insufficient_other' then coalesce(' (insufficient ' || nullif(regexp_extract(detail, 'Insufficient (\S+/[\w-]+(?:\.[\w-]+)*)', 1), '') || ')', '')
                when blocker <> 'none' then ' (' || replace(blocker, '_', ' ') || ')'
                else ''
            end
        ),
        case
            when blocker = 'node_selector' then 'It selects ' || names_text(selector_terms) || if(are_nodes_known and selected_nodes = 0, ', which no node has.', '.')
            when blocker = 'taint' then 'The nodes that it selects have taints that it does not tolerate: ' || names_text(untolerated_taints) || '.'
            when lacks_device then format(
                'No node that it could use offers {}{}.', names_text(devices), coalesce(' (instance type ' || names_text(instance_types) || ')', '')
            )
            when is_too_large then format('It requests {}, more than any node that it could use has.', replace(requests, ',', ', '))
            else 'It could also use ' || names_text(closed_nodes) || ', if that took pods.'
        end,
        coalesce('The scheduler said: ' || quoted(detail), if(is_pasted_uid(pod_uid), 'The text does not show the scheduler''s answer.', 'No scheduler has answered.')),
        'The autoscaler said: ' || quoted(autoscaler_answer),
        claim_text
    ]) as summary,
    case
        when blocker = 'none' and is_pasted_uid(pod_uid) then 'Workload owner: read the scheduler''s answer in the pod''s Events'
        when blocker = 'none' then 'Cluster operator: check that the scheduler named in the pod''s spec is running'
        when regexp_matches(autoscaler_answer, 'max (node group size|cluster|total)|exceed limits|limits? (exceeded|reached)') and is_too_large is not true
            then 'Pool owner: the autoscaler is at the maximum that it was given. Raise it, or have the workload''s owner ask for less'
        when regexp_matches(autoscaler_answer, 'should schedule on|triggered scale-up') and is_still_warned(answered_at, known_until) and lacks_device is not true
            then 'Pool owner: the autoscaler asked for a node. See what delays it, with kubelag explain on the node or its pool, and then'
        when lacks_device then 'Cluster operator: a node offers such a resource only while its device plugin runs there, and supports its instance type. Check both'
        when is_too_large then 'Workload owner: lower its requests, or have the cluster''s operator add nodes that have this much'
        when blocker = 'too_many_pods' then 'Cluster operator: add nodes, or raise the number of pods that a node may run'
        when blocker like 'insufficient%' or blocker = 'no_nodes' then 'Cluster operator: add nodes that fit, or have the workload''s owner lower its requests'
        when blocker = 'volume' then 'Workload owner: check that the claim is bound, that its volume''s zone has a node with room, and that nodes can attach more volumes'
        when blocker = 'host_port' then 'Workload owner: another pod has its host port on each node. Use another port, or fewer pods than nodes'
        when blocker in ('pod_affinity', 'topology_spread') then 'Workload owner: relax the pod''s affinity or spread rules, or have the cluster''s operator add a node where they allow it'
        when are_nodes_unwell then 'Cluster operator: see what is wrong with the nodes, in kubectl describe nodes, and then'
        when blocker in ('taint', 'unschedulable') and open_nodes = 0 and closed_nodes is not null
            then format('Cluster operator: replace or repair the nodes that it could use. See kubectl describe node {}, and then', closed_nodes[1])
        when blocker = 'unschedulable' then 'Cluster operator: uncordon or repair the nodes'
        when blocker = 'node_selector' then 'Workload owner: correct what the pod selects, or have the pool''s owner add such a node'
        else 'Workload owner: compare the pod''s selectors and tolerations with the nodes'
    end || ': ' || command_to_see(subject, is_current or is_still_reported) as next_step,
    [] as evidence
from blocked
