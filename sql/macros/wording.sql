-- Pieces of the sentences in summaries and evidence. Like `||`, each gives NULL for NULL.

create macro duration_text(seconds) as [
    case
        when span < 119.5 then round(span)::bigint || ' s'
        when span < 3599.5 then round(span)::bigint // 60 || ' min' || coalesce(' ' || nullif(round(span)::bigint % 60, 0) || ' s', '')
        when span < 172800 then round(span)::bigint // 3600 || ' h' || coalesce(' ' || nullif(round(span)::bigint % 3600 // 60, 0) || ' min', '')
        else round(span / 86400, 1) || ' days'
    end
    for span in [seconds]
][1];

create macro time_text(moment) as strftime(make_timestamp(epoch_us(moment)), '%Y-%m-%d %H:%M:%S UTC');

create macro count_text(amount, noun) as amount || ' ' || noun || if(amount = 1, '', 's');

create macro names_text(names) as case
    when len(names) > 4 then array_to_string(names[1:3], ', ') || ' and ' || len(names) - 3 || ' more'
    when len(names) > 1 then array_to_string(names[1:-2], ', ') || ' and ' || names[-1]
    else names[1]
end;

create macro without_kind(reference) as substr(reference, strpos(reference, '/') + 1);

create macro one_line(text) as trim(regexp_replace(text, '\s+', ' ', 'g'));

create macro shorten(text, most) as if(length(text) > most, left(text, most - 1) || '…', text);

create macro sentences(parts) as [array_to_string(every, ' ') for every in [parts]][1];

create macro with_full_stop(text) as regexp_replace(text, '(^|[^.!?…])$', '\1.');

-- One entry of a cause's `evidence`. Entries without a time or a text are dropped.
create macro fact(observed_at, subject, source, text) as
    {'observed_at': observed_at::timestamptz, 'subject': subject::varchar, 'source': source::varchar, 'fact': text::varchar};

-- The arguments that name a referenced object to kubectl.
create macro kubectl_target(reference) as [
    lower(parts[1]) || ' ' || if(len(parts) = 3, parts[3] || ' -n ' || parts[2], coalesce(parts[2], '')) for parts in [string_split(reference, '/')]
][1];

-- Go wraps an error in those of its callers, so the reason is at the end.
create macro shorten_middle(text) as [if(length(whole) >= 760, concat(left(whole, 300), ' … ', right(whole, 450)), whole) for whole in [text]][1];

-- What the cluster said, as a sentence, without its wrappings and the ids that differ in each attempt.
create macro quoted(message) as regexp_replace(shorten_middle(one_line(regexp_replace(
    message,
    '\(combined from similar events\): |rpc error: code = Unknown desc = | \\?"[0-9a-f]{64}\\?"|failed to (pull and unpack image|resolve reference) "[^"]*": ',
    '',
    'g'
))), '([^.!?…])$', '\1.');

-- By its end, since each quoter cuts other wrappings from the start.
create macro has_quoted(text, quote) as coalesce(contains(text, rtrim(right(quote, 40), '.')), false);

-- Ends a next step. What is gone from the cluster is only in the lake.
create macro command_to_see(reference, is_open) as
    if(is_open, 'kubectl describe ' || kubectl_target(reference), 'kubelag explain ' || reference);
