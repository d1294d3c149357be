-- A load balancer error without its wrapping, its list of hosts and its request ids, which say nothing of the cause.
create macro lb_error_text(message) as regexp_replace(
    regexp_replace(
        message,
        '^(\(combined from similar events\): )?(Error syncing load balancer: )?(Error updating load balancer with new hosts (map)?\[[^\]]*\]( \[node names limited[^\]]*\], error)?: )?(failed to ensure load balancer: )?',
        ''
    ),
    '(?i),? ?\b(opc )?request[ -]?id["'']?: ?"?[\w/-]+',
    '',
    'g'
);

-- The provider's own sentence, where the error wraps it in JSON.
create macro lb_error_gist(text) as coalesce(nullif(regexp_extract(text, '(?i)\bmessage\\*"?[:=] ?\\*"([^"\\]{20,})\\*"\s*([,}]|Details|$)', 1), ''), text);

-- What blocked a pod, without the preemption report, which repeats reasons.
create macro scheduler_refusal(message) as regexp_replace(message, '(?s)[ ,]*(no new claims to deallocate|preemption: ).*', '');

-- The same for rules to match: a taint's key can look like a reason.
create macro scheduler_reasons(message) as regexp_replace(scheduler_refusal(message), '\{[^}]*\}', '{}', 'g');

create macro blockers_in(message) as
    [if(found = [], ['other'], found) for found in [list_sort(list_distinct(scheduler_blocker_all(scheduler_reasons(message))))]][1];

-- Equal for an Event and for a row that was rebuilt from text about it. Tables cut a message at its first newline.
create macro event_likeness(kind, name, reason, message) as hash(
    lower(kind),
    name,
    reason,
    if(starts_with(message, '(combined from'), '', rtrim(one_line(split_part(trim(message), chr(10), 1)), '. '))
);

-- The scheduler counts a node under the first filter that it fails, and these come first. So they decide only if no node passed them.
create macro deciding_blockers(blockers) as [
    coalesce(nullif(list_filter(every, lambda blocker: blocker not in ('unschedulable', 'taint', 'node_selector')), []), every) for every in [blockers]
][1];

-- Equal for messages that differ only in names, numbers and ids.
create macro message_pattern(message) as
    left(regexp_replace(regexp_replace(message, '^.*?\(combined from similar events\): ', ''), '"[^"]*"|\S*\d\S*', '', 'g'), 200);

-- After its first 25 Events about an object, a component may send one in 5 minutes, whatever their reasons.
create macro is_still_warned(last_seen_at, known_until) as seconds_between(last_seen_at, known_until) <= threshold('retry_seconds') + 300;
