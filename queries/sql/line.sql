-- In each log of some name, the record that has a line, and the line of its last record.
SELECT source, max(line) AS line, min(pod) AS pod, min(component) AS component,
       last_value(source_id ORDER BY line, seq) FILTER (WHERE line <= $line) AS source_id,
       last_value(seq ORDER BY line, seq) FILTER (WHERE line <= $line) AS seq,
       last_value(ts ORDER BY line, seq) FILTER (WHERE line <= $line) AS ts
FROM logs
WHERE {condition}
GROUP BY source
HAVING min(line) <= $line
ORDER BY source
