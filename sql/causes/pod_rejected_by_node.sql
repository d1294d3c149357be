-- One row per workload whose pods a kubelet rejects again and again.
-- key: cluster, wait_id
-- means: A kubelet refuses the pods that were given to it, and they are replaced again and again.
-- needs: pods
select
    cluster,
    wait_id,
    subject as culprit,
    null::varchar as missing,
    format(
        'The kubelet of {} rejected {}: {}',
        names_text(rejection.nodes), if(subject like 'Pod/%', subject, count_text(rejection.pod_count, 'pod') || ' of ' || subject), quoted(rejection.failure)
    ) as summary,
    case
        when rejection.failure like 'UnexpectedAdmissionError%' then 'Node owner: check the device plugin or the resource manager that the message names'
        when rejection.failure like '%Forbidden%' then 'Workload owner: drop what the kubelet forbids, or have the node''s owner allow it'
        else 'Workload owner: if its pods set nodeName, which bypasses the scheduler, use a node selector. Otherwise compare what they ask for with the node'
    end || ': ' || command_to_see('Node/' || rejection.node, ended_at is null) as next_step,
    [] as evidence,
    ['Node/' || node for node in rejection.nodes] as affected
from pod_creation_waits
where rejection is not null and refusal is null
