//! Rearranges lanes among any number of vectors, with shuffles of two.

use cruller_export::{Val, Writer};

/// A lane of one of the source vectors: which vector, and which lane.
pub type Pick = (usize, usize);

/// For each lane of a result, where it comes from, if that matters.
pub type Recipe = Vec<Option<Pick>>;

/// Makes a vector for each recipe. Sources and recipes all have one length.
///
/// A result that draws on more than two sources takes two partial results, one from each half of the sources.
/// Partial results that fit together share a vector, so transposing n vectors takes n log n shuffles.
pub fn permute(writer: &Writer, sources: &[Val], recipes: &[Recipe]) -> Vec<Val> {
    let mut recipes = recipes.to_vec();
    let mut sources = sources.to_vec();
    let hard: Vec<usize> = (0..recipes.len()).filter(|&index| drawn_on([&recipes[index]]).len() > 2).collect();
    if !hard.is_empty()
        && let Some(results) = super::blocks::permute(writer, &sources, &recipes)
    {
        return results;
    }
    let drawn = drawn_on(hard.iter().map(|&index| &recipes[index]));
    for half in drawn.chunks(drawn.len().div_ceil(2).max(1)) {
        let mut partials: Vec<Recipe> = Vec::new();
        for &index in &hard {
            pack(&mut recipes[index], half, &mut partials, sources.len());
        }
        let made = permute(writer, &sources, &partials);
        sources.extend(made);
    }
    recipes.iter().map(|recipe| shuffle(writer, &sources, recipe)).collect()
}

/// The sources that some recipes use, in order.
fn drawn_on<'a>(recipes: impl IntoIterator<Item = &'a Recipe>) -> Vec<usize> {
    let mut sources: Vec<usize> = recipes.into_iter().flatten().flatten().map(|&(source, _)| source).collect();
    sources.sort_unstable();
    sources.dedup();
    sources
}

/// Moves the picks of a recipe that are from `half` into a partial result, which will be source `first + index`.
/// They keep their lanes but for a common exclusive or, which gives the regular patterns that x86 is good at.
fn pack(recipe: &mut Recipe, half: &[usize], partials: &mut Vec<Recipe>, first: usize) {
    let width = recipe.len();
    let lanes: Vec<usize> =
        (0..width).filter(|&lane| recipe[lane].is_some_and(|(source, _)| half.contains(&source))).collect();
    if lanes.is_empty() {
        return;
    }
    let fit =
        partials.last().and_then(|last| (0..width).find(|flip| lanes.iter().all(|lane| last[lane ^ flip].is_none())));
    if fit.is_none() {
        partials.push(vec![None; width]);
    }
    let (index, flip) = (partials.len() - 1, fit.unwrap_or(0));
    for lane in lanes {
        partials[index][lane ^ flip] = recipe[lane].replace((first + index, lane ^ flip));
    }
}

/// A result that draws on at most two sources.
fn shuffle(writer: &Writer, sources: &[Val], recipe: &Recipe) -> Val {
    let drawn = drawn_on([recipe]);
    let Some(&first) = drawn.first() else { return writer.constant_like(sources[0], 0) };
    let indices =
        recipe.iter().map(|pick| pick.map(|(source, lane)| if source == first { lane } else { recipe.len() + lane }));
    writer.shuffle(sources[first], drawn.get(1).map(|&second| sources[second]), indices)
}
