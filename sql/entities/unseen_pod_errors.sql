-- One row per pod that is known only from the kubelet's warnings, and per stage that they belong to.
-- key: cluster, subject, stage
with errors as (
    select *, if(contains(message, 'Back-off restarting') or reason = 'Unhealthy', 'pod_readiness', 'pod_start') as stage
    from warnings
    -- Where pods are in the data, such a pod is gone.
    anti join (select cluster from observed_spans where source = 'pods') using (cluster)
    where subject like 'Pod/%' and (reason <> 'Unhealthy' or starts_with(event_uid, 'rebuilt')) and pod_error(reason || ': ' || message) is not null
        and (cluster, coalesce(namespace_of(subject), '')) not in (select cluster, coalesce(namespace, '') from daily_pods where not is_pasted_uid(pod_uid))
        and (cluster, subject) not in (select cluster, subject from pasted_objects)
),

spans as (
    select
        cluster, subject, stage,
        -- A probe may fail now and then for days, so that is no time of waiting. It is kept for a paste that shows nothing else.
        coalesce(min(first_seen_at) filter (reason <> 'Unhealthy'), max(last_seen_at)) as started_at,
        coalesce(max(last_seen_at) filter (reason <> 'Unhealthy'), max(last_seen_at)) as last_at
    from errors
    group by all
)

select
    spans.cluster, spans.subject, stage, started_at, min(pulls.last_seen_at) as pulled_at,
    if(stage = 'pod_start', reported_until(spans.last_at, coalesce(pulled_at, max(data_end)), bool_or(lacks_repeats)), spans.last_at) as last_at
from spans
inner join cluster_spans using (cluster)
left join image_pulls as pulls
    on spans.cluster = pulls.cluster and spans.subject = pulls.subject and reason = 'Pulled' and stage = 'pod_start'
    -- The kubelet finds the image anew before each failure to create a container.
    and pulls.first_seen_at > spans.last_at
group by spans.cluster, spans.subject, stage, started_at, spans.last_at
