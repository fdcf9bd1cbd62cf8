-- Where the next few records stand. It reads no text that the condition does not.
SELECT ts, source_id, seq
FROM logs
WHERE {condition}
ORDER BY {order}
LIMIT $limit
