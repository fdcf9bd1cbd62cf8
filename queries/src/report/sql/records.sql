-- The records that serve as evidence, or stand around it. The report adds the condition that picks them.
SELECT source, source_id, seq, line, ts, template_id, level, signatures, message, fields, raw
FROM logs
