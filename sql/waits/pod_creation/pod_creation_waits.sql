-- One row per stretch in which a workload could not create the pods that it wanted, or each new one was rejected.
-- key: cluster, wait_id
-- overdue: pod_creation_seconds
-- phrase: lacked pods
-- threshold: pod_creation_seconds = 300: A workload may fail to create its pods
with shortfalls as (
    select * from state_problems where kind in ('Deployment', 'ReplicaSet', 'DaemonSet', 'StatefulSet', 'Job')
),

from_states as (
    select
        shortfalls.cluster, shortfalls.subject, owner as workload, ended_at, known_until, is_current,
        if(is_first, least(shortfalls.started_at, failures.started_at), shortfalls.started_at) as started_at,
        coalesce(message, nullif(regexp_extract(problem, '^ReplicaFailure is True: \w+: (.*)', 1), '')) as refusal,
        coalesce(last_at, known_until) as refused_at,
        problem
    from shortfalls
    left join creation_failures as failures
        on shortfalls.cluster = failures.cluster and shortfalls.subject = failures.subject and failures.started_at <= plus_seconds(known_until, clock_slack())
        and last_at >= plus_seconds(shortfalls.started_at, if(is_first, -1060, -clock_slack()))
    -- These two also lack pods while they wait their turn.
    where refusal is not null or (kind not in ('StatefulSet', 'Job') and seconds_between(shortfalls.started_at, known_until) >= 20)
),

-- With no pod at all, a StatefulSet has none to wait for. A pasted table counts only Ready pods.
empty_sets as (
    select
        cluster, subject, owner as workload, if(is_first, least(seen_from, problem_since), seen_from) as started_at, ended_at,
        held_until as known_until, is_current, problem
    from object_states as sets
    where kind = 'StatefulSet' and problem is not null and present = 0 and not is_pasted_uid(uid) and seconds_between(started_at, held_until) >= 20
        and not exists (
            select 1 from daily_pods as pods
            where pods.cluster = sets.cluster and pods.workload = sets.owner and pods.created_at < sets.seen_from
                and pods.last_seen_at >= plus_seconds(sets.seen_from, clock_slack() * if(sets.is_first, -1, 1))
        )
),

from_events as (
    select cluster, subject, workload, started_at, last_at as known_until, message as refusal, last_at as refused_at
    from creation_failures as failures
    where not exists (select 1 from from_states as states where states.cluster = failures.cluster and states.subject = failures.subject and states.refused_at = failures.last_at)

    union all by name

    select
        cluster, workload as subject, workload, started_at, last_at as known_until, last_at as refused_at, admitted_at,
        struct_pack(failure, node, nodes, pod_count) as rejection
    from rejected_pods
),

-- Without the workload's state, the failures end at the next pod.
next_pods as (
    select cluster, subject, refused_at, min(created_at) as created_at
    from from_events
    inner join (select cluster, workload, pod_uid, min(created_at) as created_at, max(failure) as failure from daily_pods
        where (cluster, workload) in (select cluster, workload from from_events) group by all) using (cluster, workload)
    where created_at > refused_at and failure is null and rejection is null
    group by all
),

parts as (
    from from_states

    union all by name

    from empty_sets

    union all by name

    select
        from_events.*,
        coalesce(admitted_at, created_at, if(rejection is null and (cluster, subject) in (select cluster, subject from object_states), refused_at, null)) as ended_at,
        is_backing_off(refused_at, if(rejection is null or workload like 'DaemonSet/%', 1000, 0), data_end) as is_still_reported
    from from_events
    inner join cluster_spans using (cluster)
    left join next_pods using (cluster, subject, refused_at)
),

breaks as (
    select *, coalesce(started_at > max(known_until) over (in_order rows between unbounded preceding and 1 preceding), true) as is_start
    from parts
    window in_order as (partition by cluster, workload order by started_at, subject, known_until)
),

waits as (
    select
        cluster, workload,
        min(started_at) as started_at,
        if(bool_and(ended_at is not null), max(ended_at), null) as ended_at,
        max(known_until) as known_until,
        bool_or(is_current) as is_current,
        bool_or(is_still_reported and ended_at is null) as is_still_reported,
        list_sort(list(distinct subject)) as owners,
        arg_max(struct_pack(subject, refusal, refused_at), (refused_at, subject)) filter (refusal is not null) as last,
        max(rejection) as rejection,
        max(problem) as problem
    from (select *, sum(is_start::int) over (partition by cluster, workload order by started_at, subject, known_until) as run from breaks)
    group by cluster, workload, run
)

select
    cluster,
    wait_id_of(cluster, workload, 'pod_creation', started_at, epoch_us(started_at)) as wait_id,
    workload as subject,
    'pod_creation' as stage,
    started_at,
    ended_at,
    known_until,
    seconds_between(started_at, known_until) >= threshold('pod_creation_seconds') or coalesce(rejection.pod_count >= 50, false) as is_overdue,
    'pods_waiting' as impact,
    is_current,
    is_still_reported,
    workload,
    coalesce(last.refusal, rejection.failure, problem) as detail,
    [
        fact(started_at, workload, if(problem is null, 'event', 'object'), 'Lacks pods.'),
        fact(coalesce(last.refused_at, known_until), coalesce(last.subject, workload), if(last is null, 'object', 'event'), quoted(detail))
    ] as evidence,
    owners as affected,
    'Node/' || rejection.node as depends_on,
    last.refusal,
    last.refused_at,
    rejection
from waits
