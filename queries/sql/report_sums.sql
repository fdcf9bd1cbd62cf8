-- What a report starts from: for each writer, kind of record and 10 s bucket, a count and the first and last time.
-- The columns keep the names that they have in `logs`, because the same code reads these sums and single records.
SELECT
    source, source_id, component, namespace, pod, host, app, format,
    template_id, template, level, string_to_array(signature_ids, ' ') AS signatures,
    min(ts) AS ts,
    max(ts) AS last_ts,
    sum(repeats) AS repeats,
    max(pid) AS pid,
    min(line) AS line,
    bool_and(ts_inferred) AS ts_inferred
FROM (
    -- Grouping by text is much faster than grouping by a list.
    SELECT *, array_to_string(signatures, ' ') AS signature_ids, date_bin(INTERVAL '10 seconds', ts) AS bucket
    FROM logs
)
GROUP BY source, source_id, component, namespace, pod, host, app, format, template_id, template, level, signature_ids, bucket
