-- The records that match, from all sources, in time order.
SELECT ts, source, line, raw
FROM logs
WHERE {condition}
ORDER BY ts, source_id, seq
