-- One row per stretch in which a controller could not list what it manages, or was scaled to zero.
-- key: cluster, wait_id
-- overdue: controller_seconds
-- phrase: did not reconcile
-- threshold: controller_seconds = 300: A controller may keep failing to list what it manages
with unable_to_list as (
    select
        errors.cluster, errors.subject, started_at, last_at as known_until, text as detail, 'log' as source,
        coalesce(pods.workload, errors.subject) as workload,
        coalesce(
            pods.controller,
            -- A pasted log does not name its pod, but a refusal names the ServiceAccount.
            controller_name(concat(
                errors.namespace, '/', without_pod_suffix(errors.pod), if(errors.namespace is null, ' /' || regexp_extract(text, 'serviceaccount:[\w-]+:([\w.-]+)', 1), '')
            )),
            if(contains(errors.pod, 'scheduler'), 'kube-scheduler', null)
        ) as controller,
        -- A reflector tries again within a minute, and says nothing when it succeeds.
        if(seconds_between(last_at, logs.ended_at) > 180 and logs.ended_at is not null, last_at, null) as ended_at,
        is_recent(last_at, data_end) as is_still_reported,
        seconds_between(started_at, last_at) >= threshold('controller_seconds') as is_overdue
    from controller_errors as errors
    inner join cluster_spans using (cluster)
    asof left join notable_pods as pods on errors.cluster = pods.cluster and errors.subject = pods.subject and last_at >= pods.created_at
    asof left join (select cluster, started_at as observed_from, ended_at from observed_spans where source = 'logs') as logs
        on errors.cluster = logs.cluster and last_at >= observed_from
    where error_class = 'cannot_list'
),

deployments as (
    select *, count(*) filter (wanted > 0) over (partition by cluster, uid order by sequence) as turn
    from (select *, controller_name(concat_ws(' ', without_kind(subject), image)) as controller from object_states where kind = 'Deployment' and (cluster, uid) in (
        select cluster, uid from object_states where kind = 'Deployment' and wanted = 0
    ))
    where controller is not null
),

-- That may be meant, so it counts only when something waits for the controller.
scaled_to_zero as (
    select
        cluster, subject, subject as workload, controller, 'It is scaled to zero' as detail, 'object' as source, false as is_overdue, true as is_scaled_to_zero,
        min(seen_from) as started_at,
        arg_max_null(ended_at, sequence) as ended_at,
        max(held_until) as known_until,
        bool_or(is_current) as is_current
    from deployments
    where wanted = 0
    group by cluster, uid, subject, controller, turn
)

select
    cluster,
    wait_id_of(cluster, subject, 'controller', started_at, epoch_us(started_at)) as wait_id,
    subject,
    'controller' as stage,
    started_at,
    ended_at,
    known_until,
    is_overdue,
    'not_reconciling' as impact,
    is_current,
    is_still_reported,
    workload,
    detail,
    [fact(known_until, subject, source, quoted(detail))] as evidence,
    controller,
    is_scaled_to_zero
from (from unable_to_list union all by name from scaled_to_zero)
where controller is not null and controller_role(controller) <> 'service'
