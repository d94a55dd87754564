//! Draws each table's ratios as a column of bars on a logarithmic scale.

use crate::table::Table;

const COLUMN: usize = 440;
const ROW: usize = 18;
const TOP: usize = 52;
/// Where a ratio of 1 is in a column, and the length of a doubling.
const EVEN: f64 = 150.0;
const DOUBLING: f64 = 32.0;

pub fn draw<'a>(tables: impl Iterator<Item = &'a Table>) -> String {
    let tables: Vec<&Table> = tables.collect();
    let height = TOP + ROW * tables.iter().map(|table| table.rows.len()).max().unwrap_or(0);
    let columns: String =
        tables.iter().enumerate().map(|(index, table)| column(table, index * COLUMN, height)).collect();
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{columns}</svg>
"#,
        COLUMN * tables.len()
    )
}

fn column(table: &Table, left: usize, height: usize) -> String {
    let mut ratios = table.ratios();
    ratios.sort_by(|a, b| b.1.total_cmp(&a.1));
    let bar = |(row, (name, ratio)): (usize, (&str, f64))| {
        let (y, length) = (TOP + row * ROW, (DOUBLING * ratio.log2()).max(-40.0));
        let (start, end, colour) =
            (EVEN + length.min(0.0), EVEN + length.max(0.0), if ratio < 1.0 { "#c8553d" } else { "#2f7f9f" });
        format!(
            r#"<text x="10" y="{y}">{name}</text><rect x="{start:.0}" y="{}" width="{:.0}" height="12" fill="{colour}"/><text x="{:.0}" y="{y}">{ratio:.1}×</text>
"#,
            y - 10,
            length.abs(),
            end + 5.0
        )
    };
    format!(
        r##"<g transform="translate({left})">
<text x="10" y="22" font-weight="bold">{}: {:.1}× the best peer's speed</text>
{}<path d="M{EVEN} {}V{}" stroke="#555"/>
</g>
"##,
        table.title.split(':').next().unwrap_or_default(),
        table.geometric_mean(),
        ratios.into_iter().enumerate().map(bar).collect::<String>(),
        TOP - ROW,
        height - ROW / 2
    )
}
