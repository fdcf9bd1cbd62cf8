-- The first and the last record of each key, the earliest first.
SELECT key AS {name},
       sum(repeats) AS count,
       min(ts) AS first_seen,
       first_value(source ORDER BY ts, source, seq) AS first_source,
       first_value(line ORDER BY ts, source, seq) AS first_line,
       max(ts) AS last_seen,
       last_value(source ORDER BY ts, source, seq) AS last_source,
       last_value(line ORDER BY ts, source, seq) AS last_line,
       first_value(level ORDER BY ts, source, seq) AS first_level,
       first_value(template_id ORDER BY ts, source, seq) AS first_template_id,
       first_value(message ORDER BY ts, source, seq) AS first_message
FROM (SELECT {key} AS key, ts, repeats, source, line, seq, level, template_id, message FROM logs WHERE {condition})
GROUP BY key
ORDER BY first_seen, 1
