-- The records that match and their neighbours in the same source, in time order.
WITH marked AS (
    SELECT source_id, seq, matched,
           row_number() OVER (PARTITION BY source_id ORDER BY seq) AS record,
           sum(CAST(matched AS INT)) OVER (PARTITION BY source_id ORDER BY seq
                                           ROWS BETWEEN $context PRECEDING AND $context FOLLOWING) AS matches_near
    FROM (SELECT source_id, seq, ({condition}) IS TRUE AS matched FROM logs WHERE {period})
), wanted AS (
    -- Only these few are read in full; sorting every record's text would cost far more.
    SELECT source_id, seq, bool_or(matched) AS matched, min(record) AS record
    FROM marked
    WHERE matches_near > 0
    GROUP BY 1, 2
)
SELECT {columns}, matched, record
FROM wanted JOIN logs USING (source_id, seq)
WHERE {period}
ORDER BY ts, source_id, seq
