//! One figure for each workload and driver. Less is better.

use std::fmt::{Display, Formatter, Result};

use crate::driver::Driver;

pub struct Table {
    /// Its place among the tables. Those of the headline figure have 0.
    pub order: usize,
    pub title: String,
    labels: Vec<String>,
    pub rows: Vec<(&'static str, Vec<Option<f64>>)>,
}

impl Table {
    pub fn new(order: usize, title: String, drivers: &[Driver]) -> Self {
        Self { order, title, labels: drivers.iter().map(|driver| driver.label.clone()).collect(), rows: Vec::new() }
    }

    /// For each workload that has both, the best peer's figure over the first driver's.
    pub fn ratios(&self) -> Vec<(&'static str, f64)> {
        self.rows.iter().filter_map(|(name, figures)| Some((*name, ratio(figures)?))).collect()
    }

    pub fn geometric_mean(&self) -> f64 {
        let ratios = self.ratios();
        (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
    }
}

fn ratio(figures: &[Option<f64>]) -> Option<f64> {
    Some(figures[1..].iter().flatten().copied().reduce(f64::min)? / figures[0]?).filter(|ratio| ratio.is_normal())
}

impl Display for Table {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "{}", self.title)?;
        write!(out, "{:16}", "")?;
        self.labels.iter().try_for_each(|label| write!(out, "{label:>12}"))?;
        writeln!(out, "  best peer / {}", self.labels[0])?;
        for (name, figures) in &self.rows {
            write!(out, "{name:16}")?;
            for (figure, digits) in figures.iter().map(|&figure| (figure, 4)).chain([(ratio(figures), 2)]) {
                write!(out, "{:>12}", figure.map_or("-".into(), |figure| format!("{figure:.digits$}")))?;
            }
            writeln!(out)?;
        }
        match self.ratios().into_iter().map(|(_, ratio)| ratio).reduce(f64::min) {
            Some(worst) => writeln!(out, "geometric mean {:.2}, worst {worst:.2}", self.geometric_mean()),
            None => writeln!(out, "no peer has a figure to compare with"),
        }
    }
}
