-- One row per run of a workload's pods that a kubelet rejected, each replaced by the next.
-- key: cluster, workload, started_at
with rejected as (
    select cluster, pod_uid, max(workload) as workload, max(node) as node, min(created_at) as created_at, max(failure) as failure
    from daily_pods
    where regexp_matches(failure, '^(OutOf\w+|UnexpectedAdmissionError|Node(Affinity|Ports|Name)|MatchNodeSelector|TaintToleration|\w+Forbidden|\w+(Affinity|Alignment)Error|AppArmor|\w+NotSupported|\w*Mismatch|VolumeAttachmentLimitExceeded)\b|Pod was rejected|The node had condition')
        and (owner_kind is not null or is_pasted_uid(pod_uid)) and created_at is not null and not contains(failure, 'shutting down')
    group by all
),

-- A DaemonSet's pod on another node replaces nothing.
admitted as (
    select cluster, workload, pod_uid, if(workload like 'DaemonSet/%', max(node), '') as place, min(created_at) as admitted_at
    from daily_pods
    semi join rejected using (cluster, workload)
    group by cluster, workload, pod_uid
    having min(running_at) is not null or (max(failure) is null and (max(waiting_reason) is not null or min(started_seen_at) is not null))
),

replaced as (
    select rejected.*, admitted_at
    from rejected
    -- After a reboot, a kubelet can reject pods that had run.
    anti join admitted as ran using (cluster, pod_uid)
    asof left join admitted
        on rejected.cluster = admitted.cluster and rejected.workload = admitted.workload and if(rejected.workload like 'DaemonSet/%', node, '') = place
        and created_at <= admitted_at
),

breaks as (
    select
        *,
        seconds_between(lag(created_at) over in_order, created_at) as pause_seconds,
        -- The DaemonSet controller backs off for up to 15 minutes.
        coalesce(pause_seconds > if(lag(admitted_at) over in_order < created_at, 60, 1060), true) as is_start
    from replaced
    window in_order as (partition by cluster, workload order by created_at, pod_uid)
)

select
    cluster, workload,
    min(created_at) as started_at,
    max(created_at) as last_at,
    arg_max_null(admitted_at, (created_at, pod_uid)) as admitted_at,
    count(*) as pod_count,
    arg_max(failure, (created_at, pod_uid)) as failure,
    arg_max(node, (created_at, pod_uid)) as node,
    list_sort(list(distinct node)) as nodes
from (select *, sum(is_start::int) over (partition by cluster, workload order by created_at, pod_uid) as run from breaks)
group by cluster, workload, run
-- A dump does not show that such pods had run, but they were mostly made at once. A paste may show one of many.
having (count(*) >= 3 and (count(distinct created_at) >= 3 or count(*) >= 50)) or bool_or(is_pasted_uid(pod_uid))
