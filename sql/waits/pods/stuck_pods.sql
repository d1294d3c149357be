-- One row per wait of a pod on its node that is open, lasted a minute, or is known only from warnings.
-- key: cluster, wait_id
select
    cluster, wait_id, stage, waits.subject, waits.workload, pod_uid, waits.node, started_at, waits.known_until, is_overdue, unready_container, gate,
    gate_message, gated_since, controller, owner_kind, claims, sandbox_ready_at, sequence,
    ended_at is null and (waits.is_current or is_still_reported) is true as is_open,
    -- A pod that was never Ready has waited since its containers started.
    (stage = 'pod_readiness' and started_at > plus_seconds(containers_started_at, 15)) is true as was_ready,
    -- The pods of one workload, if only their names are known.
    if(pod_uid is null, without_pod_suffix(waits.subject), waits.workload) as family,
    waits.subject || if(waits.workload = waits.subject, '', ' of ' || waits.workload) as title
from (from pod_start_waits union all by name from pod_readiness_waits) as waits
left join notable_pods using (cluster, pod_uid)
where is_overdue or is_open or pod_uid is null or seconds_between(started_at, waits.known_until) >= 60
