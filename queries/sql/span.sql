-- The time that a chart covers.
SELECT CAST(min(ts) AS BIGINT) AS first, CAST(max(ts) AS BIGINT) AS last
FROM logs
WHERE {period}
