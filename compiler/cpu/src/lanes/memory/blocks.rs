//! Regular rearrangements of eight 32-bit lanes, in the two kinds of shuffle that AVX2 has one fast instruction for:
//! any two 128-bit blocks of two vectors, and in both blocks alike, two lanes of one vector beside two of another.

use cruller_export::{Val, Writer};

use super::permute::Recipe;

/// The lanes of a block.
const BLOCK: usize = 4;

/// A vector, and a block of it or a place in its blocks.
type Part = (Val, usize);

/// Makes a vector for each recipe, if all are regular in one of two ways.
pub fn permute(writer: &Writer, sources: &[Val], recipes: &[Recipe]) -> Option<Vec<Val>> {
    let ty = writer.ty(*sources.first()?);
    if writer.length(ty) != Some(2 * BLOCK) || writer.bits(ty) != 32 {
        return None;
    }
    let block = |picks: &[Option<(usize, usize)>]| {
        let picks: Option<Vec<Part>> = picks.iter().map(|pick| pick.map(|(at, lane)| (sources[at], lane))).collect();
        <[Part; BLOCK]>::try_from(picks?).ok()
    };
    let halves = |recipe: &Recipe| Some([block(&recipe[..BLOCK])?, block(&recipe[BLOCK..])?]);
    let recipes: Vec<[[Part; BLOCK]; 2]> = recipes.iter().map(halves).collect::<Option<_>>()?;
    let mut maker = Maker { writer, joined: Vec::new() };

    // As in a load: both blocks of a result take the same places, so blocks are brought together first.
    if recipes.iter().all(|[low, high]| (0..BLOCK).all(|lane| low[lane].1 % BLOCK == high[lane].1 % BLOCK)) {
        let mut pick =
            |[(a, low), (b, high)]: [Part; 2]| (maker.join([(a, low / BLOCK), (b, high / BLOCK)]), low % BLOCK);
        let picks: Vec<_> =
            recipes.iter().map(|[low, high]| std::array::from_fn(|lane| pick([low[lane], high[lane]]))).collect();
        return Some(within_blocks(writer, &picks));
    }
    // As in a store: each block of a result draws on one side of the sources, so blocks are brought together last.
    let blocks = recipes.as_flattened();
    if !blocks.iter().all(|picks| picks.iter().all(|pick| pick.1 / BLOCK == picks[0].1 / BLOCK)) {
        return None;
    }
    let places: Vec<_> = blocks.iter().map(|picks| picks.map(|(vector, lane)| (vector, lane % BLOCK))).collect();
    let made: Vec<Part> =
        within_blocks(writer, &places).into_iter().zip(blocks.iter().map(|p| p[0].1 / BLOCK)).collect();
    Some(made.chunks(2).map(|pair| maker.join([pair[0], pair[1]])).collect())
}

struct Maker<'a> {
    writer: &'a Writer<'a>,
    joined: Vec<([Part; 2], Val)>,
}

impl Maker<'_> {
    /// A vector of two blocks. Equal requests get the same value.
    fn join(&mut self, blocks: [Part; 2]) -> Val {
        if let Some(&(_, made)) = self.joined.iter().find(|(known, _)| *known == blocks) {
            return made;
        }
        let [(a, low), (b, high)] = blocks;
        let high = if a == b { high } else { high + 2 };
        let lanes = [low, high].into_iter().flat_map(|block| block * BLOCK..(block + 1) * BLOCK);
        self.joined.push((blocks, self.writer.shuffle(a, Some(b), lanes.map(Some))));
        self.joined[self.joined.len() - 1].1
    }
}

/// For each recipe, a vector that has its picks in both blocks.
fn within_blocks(writer: &Writer, recipes: &[[Part; BLOCK]]) -> Vec<Val> {
    let mix = |[(a, first), (_, second), (b, third), (_, fourth)]: [Part; BLOCK]| {
        let other = if a == b { 0 } else { 2 * BLOCK };
        let low = [first, second, other + third, other + fourth];
        writer.shuffle(a, Some(b), low.into_iter().chain(low.map(|lane| lane + BLOCK)).map(Some))
    };
    // A pair of picks from two vectors goes through a third, which has room for one more such pair.
    let mut pairs: Vec<[Part; 2]> = Vec::new();
    for &pair in recipes.as_flattened().as_chunks::<2>().0 {
        pairs.extend((pair[0].0 != pair[1].0 && !pairs.contains(&pair)).then_some(pair));
    }
    let mut moved: Vec<([Part; 2], [Part; 2])> = Vec::new();
    while !pairs.is_empty() {
        let pair = pairs.remove(0);
        let mate = pairs.iter().position(|other| (other[0].0, other[1].0) == (pair[0].0, pair[1].0));
        let mate = mate.map_or(pair, |index| pairs.remove(index));
        let both = mix([pair[0], mate[0], pair[1], mate[1]]);
        moved.extend([(pair, [(both, 0), (both, 2)]), (mate, [(both, 1), (both, 3)])]);
    }
    let find = |pair: [Part; 2]| moved.iter().find(|(old, _)| *old == pair).map_or(pair, |&(_, new)| new);
    let result = |&[a, b, c, d]: &[Part; BLOCK]| {
        let ([a, b], [c, d]) = (find([a, b]), find([c, d]));
        mix([a, b, c, d])
    };
    recipes.iter().map(result).collect()
}
