-- One row per run of a controller's failures to create a pod.
-- key: cluster, subject, started_at
with failures as (
    select
        *,
        -- An Event that recurs after days keeps its first time. The controller retries within 1,000 s.
        greatest(first_seen_at, plus_seconds(last_seen_at, -1000 * (occurrences - 1))) as failed_from
    from warnings
    where reason in ('FailedCreate', 'ReplicaSetCreateError')
        and regexp_matches(subject, '^(Deployment|ReplicaSet|StatefulSet|DaemonSet|Job|CronJob|ReplicationController)/')
        -- A conflict with another writer is mended by the next retry.
        and not regexp_matches(message, 'is being terminated|already exists|Operation cannot be fulfilled')
),

breaks as (
    select
        *,
        coalesce(seconds_between(max(last_seen_at) over (in_order rows between unbounded preceding and 1 preceding), failed_from) > 1060, true) as is_start
    from failures
    window in_order as (partition by cluster, subject order by failed_from, event_uid)
)

select
    cluster, subject,
    workload_of(split_part(subject, '/', 1), namespace_of(subject), split_part(subject, '/', -1)) as workload,
    min(failed_from) as started_at,
    max(last_seen_at) as last_at,
    arg_max(message, (last_seen_at, message)) as message
from (select *, sum(is_start::int) over (partition by cluster, subject order by failed_from, event_uid) as run from breaks)
group by cluster, subject, run
