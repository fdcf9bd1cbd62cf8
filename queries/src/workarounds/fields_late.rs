//! DataFusion takes a field from its map as early as it can. On the way it drops a projection that only replaces
//! columns by others of the same names, so that `(SELECT * REPLACE (redact(raw) AS raw) ...)` gives `raw` unchanged.

use datafusion::execution::SessionStateBuilder;

pub(super) fn add(mut state: SessionStateBuilder) -> SessionStateBuilder {
    state.config().get_or_insert_default().options_mut().optimizer.enable_leaf_expression_pushdown = false;
    state
}

#[cfg(test)]
mod tests {
    use super::super::testing::is_right_only_when_mended;

    #[tokio::test]
    async fn a_replaced_column_stays_replaced_beside_a_field() {
        let maps = "(SELECT s, map(['a'], [n]) AS m FROM t WHERE n = 1 LIMIT 1) maps";
        let query = format!("SELECT s, m['a'] FROM (SELECT upper(s) AS s, m FROM {maps}) replaced");
        is_right_only_when_mended(&query, "INFO,1").await;
    }
}
