-- One row per wait of a pod on its node, with the error that explains it: the one that stands, or else the one that lasted longest.
-- key: cluster, wait_id
with classes as (
    select
        cluster, wait_id, error_class,
        min(first_at) as first_at,
        max(last_at) as last_at,
        bool_or(is_standing) as is_standing,
        bool_or(is_standing and source = 'object') as is_in_state,
        bool_or(is_standing and reason in ('NotReady', 'ReadinessGate', 'CrashLoopBackOff')) as has_run,
        arg_max(message, (last_at, message)) filter (regexp_matches(message, '(Liveness|Startup) probe')) as fatal_probe,
        -- A back-off or a time-out follows the real error, and says less.
        arg_max(struct_pack(source, reason, message, last_at, own_seconds), (
            message is not null and not regexp_matches(message, '(?i)^(Error: (ErrImage|ImagePull)\w+$|back-off (restarting|\d)|back-off pulling image "[^"]*"$)|Unable to (attach or )?mount volumes'),
            source = 'object' and is_standing, if(error_class = 'image_pull_slow', seconds_between(first_at, last_at), 0), last_at, message
        )) as report,
        arg_max(struct_pack(container, restarts, exit_status, reason), (reason not in ('NotReady', 'Exited'), reason <> 'NotReady', is_standing, last_at, restarts, container))
            filter (container is not null) as fault,
        arg_max(image, (is_standing, seconds_between(first_at, last_at), image)) as image
    from pod_error_reports
    where error_class is not null
    group by all
),

pulls as (
    select cluster, wait_id, max(last_seen_at) as pulled_at
    from stuck_pods
    inner join image_pulls using (cluster, subject)
    where last_seen_at between started_at and plus_seconds(known_until, clock_slack())
    group by all
),

attachments as (
    select classes.cluster, classes.wait_id, error_class, min(warnings.last_seen_at) as attached_at
    from classes
    inner join stuck_pods using (cluster, wait_id)
    inner join warnings using (cluster, subject)
    where error_class = 'volume_attach_failed' and reason = 'SuccessfulAttachVolume' and warnings.last_seen_at >= last_at
        and contains(message, regexp_extract(report.message, 'volume "[^"]+"'))
    group by all
),

last_errors as (
    select cluster, wait_id, 'container_failing' as error_class, arg_max(struct_pack(logged_at, text), (logged_at, text)) as logged
    from stuck_pods
    inner join (select cluster, subject, started_at as first_at, last_at as logged_at, text from controller_errors) using (cluster, subject)
    where logged_at >= plus_seconds(started_at, -60) and (is_open or first_at <= known_until)
    group by all
),

steps as (
    select
        *,
        start_step(error_class) as step,
        list(struct_pack(step := start_step(error_class), last_at, error_class)) over (partition by cluster, wait_id) as others,
        bool_or(has_run) over (partition by cluster, wait_id) as has_any_run
    from classes
),

compared as (
    select
        *,
        -- Whatever the kubelet did at a later step shows that this one has passed. A subPath is mounted after each pull.
        attached_at is not null
            or (step <= 2 and not is_in_state and report.message not like '%subPath%' and (
                greatest(pulled_at, if(stage = 'pod_start', sandbox_ready_at, null)) >= last_at
                or list_bool_or([other.step > step and other.last_at > last_at and other.error_class <> 'container_failing' for other in others])
                -- The kubelet also warns when it cannot refresh a volume that is mounted.
                or (step = 1 and has_any_run)
            ))
            or (error_class = 'image_pull_slow' and list_bool_or([other.error_class = 'image_pull_failed' and other.last_at >= first_at for other in others]))
            or (step >= 3 and not is_standing and (fault is not null or gate is not null or error_class = 'image_pull_slow')) as is_passed
    from steps
    inner join stuck_pods using (cluster, wait_id)
    left join pulls using (cluster, wait_id)
    left join attachments using (cluster, wait_id, error_class)
    left join last_errors using (cluster, wait_id, error_class)
),

judged as (
    select
        *,
        overlap_seconds(started_at, known_until, if(is_ongoing and step >= 3 and error_class <> 'image_pull_slow', started_at, first_at), coalesce(attached_at, if(is_ongoing, known_until, last_at)))
            as seconds
    from (select *, is_passed is not true and (is_standing or is_still_warned(last_at, known_until)) as is_ongoing from compared)
),

chosen as (
    select *
    from judged
    where (is_open and is_passed is not true) or seconds >= seconds_between(started_at, known_until) / 3
    qualify row_number() over (
        partition by cluster, wait_id
        order by
            is_open and is_ongoing desc,
            -- A container cannot run without its sandbox, and a volume cannot be mounted before it is attached.
            if(is_ongoing, step * 2 - (error_class in ('volume_attach_failed', 'readiness_gate_stuck', 'image_pull_failed', 'runtime_failing'))::int, null) nulls last,
            seconds desc, error_class
    ) = 1
),

told as (
    select
        *,
        case
            when error_class = 'image_pull_slow' then format('Pulling {} {} {}.', chosen.image, if(is_standing, 'has taken', 'took'), duration_text(seconds_between(first_at, last_at)))
            when error_class = 'readiness_gate_stuck' then format('Its containers are ready, and its readiness gate {} is not{}', gate, coalesce(': ' || quoted(report.message), '.'))
            when error_class = 'container_failing' then sentences([
                case
                    when fault.reason = 'NotReady' then format('Container {} runs, and does not pass its probe.', fault.container)
                    when fault is null and gate is not null then 'Its containers were slow to become ready.'
                    when fault.exit_status is not null
                        then format('Container {} exited with code {}, and has restarted {}.', fault.container, fault.exit_status, count_text(fault.restarts, 'time'))
                    else format('Container {} waits with {}.', fault.container, fault.reason)
                end,
                case
                    when fault.exit_status is not null and fatal_probe is not null then quoted(fatal_probe)
                    when fault is null or not regexp_matches(report.message, '(?i)^back-off') then quoted(report.message)
                end,
                'Its last logged error: ' || quoted(logged.text)
            ])
            else quoted(coalesce(report.message, report.reason))
        end as error_text
    from chosen
)

select
    cluster, wait_id, stage, subject, workload, family, title, pod_uid, node, claims, controller, started_at, known_until, is_open, is_overdue,
    error_class, first_at, last_at, gate, report.reason, report.message, report.own_seconds,
    coalesce(told.image, nullif(regexp_extract(report.message, 'image "([^"]+)"', 1), '')) as image,
    error_text,
    case
        when pod_uid is null then 'The pod was not seen: its wait is read from Events.'
        when is_open and not is_ongoing then format('The error was last reported at {}, and is taken to stand.', time_text(last_at))
    end as missing,
    [
        fact(report.last_at, subject, report.source, coalesce(report.reason || ': ' || quoted(report.message), error_text)),
        fact(logged.logged_at, subject, 'log', quoted(logged.text))
    ] as evidence
from told
