//! One subspace model for each block of a grid, and how their work is shared among threads.

use std::iter::zip;

use borsh::{BorshDeserialize, BorshSerialize};
use ndarray::{ArrayView2, ArrayViewMut3, Axis};

use super::bounds::Bounds;
use super::common_vectors::CommonVectors;
use super::search::{Rule, Search};
use super::spans::Spans;
use crate::error::Result;
use crate::faces::{Block, Faces};
use crate::kernel::products::Kernel;
use crate::threads::{Cancel, Threads};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Lrc,
    Cva,
    Dcva,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Modular {
    blocks: Vec<Block>,
    /// About how many products one probe takes.
    products: usize,
    /// Block by block, and within a block in the order of the people.
    parts: Vec<Part>,
}

/// One block's model of a run of people.
#[derive(BorshSerialize, BorshDeserialize)]
enum Part {
    Spans(Spans, Option<Bounds>),
    CommonVectors(CommonVectors),
}

impl Part {
    fn people(&self) -> usize {
        match self {
            Self::Spans(spans, _) => spans.people(),
            Self::CommonVectors(vectors) => vectors.people(),
        }
    }

    fn bounded(&self) -> Option<(&Spans, &Bounds)> {
        match self {
            Self::Spans(spans, Some(bounds)) => Some((spans, bounds)),
            _ => None,
        }
    }
}

impl Modular {
    pub fn fit(
        method: Method,
        faces: Faces,
        people: &[Vec<usize>],
        blocks: Vec<Block>,
        threads: Threads,
        cancel: &Cancel,
    ) -> Result<Self> {
        let runs = match method {
            Method::Dcva => vec![people],
            Method::Lrc | Method::Cva => split_people(people, blocks.len()),
        };
        let tasks = blocks
            .iter()
            .flat_map(|&block| runs.iter().map(move |&people| (block, people)));
        let bounded = can_search() && Bounds::pay(people, blocks[0]);
        let fit = |(block, people): (Block, &[Vec<usize>])| {
            cancel.check()?;
            Ok(match method {
                Method::Lrc | Method::Cva => {
                    let affine = method == Method::Cva;
                    let people = Vec::from_iter(people.iter().map(|own| faces.gather(own, block)));
                    let spans = Spans::fit(&people, affine, cancel)?;
                    let bounds = bounded.then(|| Bounds::fit(&people, block, affine, &spans));
                    Part::Spans(spans, bounds)
                }
                Method::Dcva => {
                    Part::CommonVectors(CommonVectors::fit(faces, people, block, cancel)?)
                }
            })
        };
        let parts = Kernel::active().scope(threads, || threads.map(tasks, fit));
        let rows = if method == Method::Dcva {
            people.len()
        } else {
            faces.count
        };
        Ok(Self {
            products: rows * blocks.iter().map(|block| block.pixels()).sum::<usize>(),
            parts: parts.into_iter().collect::<Result<_>>()?,
            blocks,
        })
    }

    fn parts_by_block(&self) -> impl Iterator<Item = &[Part]> {
        self.parts.chunks(self.parts.len() / self.blocks.len())
    }

    pub fn people(&self) -> usize {
        self.parts.iter().map(Part::people).sum::<usize>() / self.blocks.len()
    }

    /// Enough to repay reading the model, and few enough that their pixels and products stay in
    /// cache and that every thread has work. The kernels take probes eight at a time.
    fn probes_a_task(&self, probes: usize, threads: Threads) -> usize {
        let in_cache = ((4 << 20) / self.blocks[0].pixels()).clamp(16, 80);
        let a_thread = (probes * self.parts.len()).div_ceil(threads.count());
        in_cache.min(a_thread).max(1).next_multiple_of(8)
    }

    /// Fills `out`, of shape (probes, blocks, people), where `wanted`, of shape (probes, blocks),
    /// is true. The other blocks cost nothing, and are NaN.
    pub fn distances(
        &self,
        probes: Faces,
        wanted: ArrayView2<bool>,
        threads: Threads,
        mut out: ArrayViewMut3<f64>,
    ) {
        assert_eq!(wanted.dim(), (probes.count, self.blocks.len()));
        assert_eq!(out.dim(), (probes.count, self.blocks.len(), self.people()));
        let threads = threads.for_work(probes.count * self.products / 16);
        let probes_a_task = self.probes_a_task(probes.count, threads);
        let mut tasks = Vec::new();
        let by_block = zip(wanted.columns(), out.axis_iter_mut(Axis(1)));
        for ((&block, parts), (wanted, out)) in
            zip(&self.blocks, self.parts_by_block()).zip(by_block)
        {
            let mut rows = Vec::new();
            for (probe, mut row) in out.into_outer_iter_mut().enumerate() {
                match wanted[probe] {
                    true => rows.push((probe, row.into_slice().expect("a contiguous row"))),
                    false => row.fill(f64::NAN),
                }
            }
            for part in parts {
                for rows in rows.chunks_mut(probes_a_task) {
                    let own = rows.iter_mut().map(|(probe, row)| {
                        (
                            *probe,
                            row.split_off_mut(..part.people())
                                .expect("room for everyone"),
                        )
                    });
                    let (numbers, out): (Vec<_>, Vec<_>) = own.unzip();
                    tasks.push((block, part, numbers, out));
                }
            }
        }
        Kernel::active().scope(threads, || {
            threads.map(tasks, |(block, part, numbers, mut out)| {
                let probes = probes.gather(&numbers, block);
                match part {
                    Part::Spans(spans, _) => spans.distances(&probes, &mut out),
                    Part::CommonVectors(vectors) => vectors.distances(&probes, &mut out),
                }
            })
        });
    }

    /// Each probe's winner under `rule`, over the blocks that it `kept`, as far as bounds can tell:
    /// see [`Search::winners`]. `None` if they would not be faster than [`Modular::distances`].
    pub fn winners(
        &self,
        probes: Faces,
        kept: ArrayView2<bool>,
        rule: Rule,
        floor: f64,
        threads: Threads,
    ) -> Option<Vec<Option<usize>>> {
        assert_eq!(kept.dim(), (probes.count, self.blocks.len()));
        // A probe is searched on one thread, whereas all threads can share its distances.
        if !can_search() || threads.count() > 4 * probes.count {
            return None;
        }
        let blocks = zip(&self.blocks, self.parts_by_block()).map(|(&block, parts)| {
            Some((
                block,
                parts.iter().map(Part::bounded).collect::<Option<_>>()?,
            ))
        });
        let search = Search {
            blocks: blocks.collect::<Option<_>>()?,
            people: self.people(),
            rule,
            floor,
        };
        let threads = threads.for_work(probes.count * self.products / 128);
        // A task holds a copy of its probes.
        let most = ((12 << 20) / (probes.height * probes.width)).clamp(8, 256);
        let tasks = probes
            .count
            .div_ceil(most)
            .next_multiple_of(threads.count());
        let numbers: Vec<_> = (0..probes.count).collect();
        let tasks = numbers.chunks(probes.count.div_ceil(tasks));
        Some(
            threads
                .map(tasks, |numbers| search.winners(probes, kept, numbers))
                .concat(),
        )
    }
}

/// The library's kernel cannot multiply by one person's images alone.
fn can_search() -> bool {
    Kernel::active() != Kernel::Library
}

/// Runs of people with about equally many images. Each run gathers the probes anew, so they are as
/// long as the cache allows, unless a coarse grid would leave threads idle on a single probe.
fn split_people(people: &[Vec<usize>], blocks: usize) -> Vec<&[Vec<usize>]> {
    let images: usize = people.iter().map(Vec::len).sum();
    let runs = images.div_ceil(1024).max((4 / blocks).min(images / 128));
    let mut seen = 0;
    let same_run = |before: &Vec<usize>, _: &Vec<usize>| {
        let run = seen * runs / images;
        seen += before.len();
        seen * runs / images == run
    };
    people.chunk_by(same_run).collect()
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Array3, array};

    use super::*;
    use crate::bindings::link_lapack_for_tests;

    /// The distances of the probe (3, 4, 12) in one block of three pixels.
    fn distances(method: Method) -> Vec<f64> {
        link_lapack_for_tests();
        let images = array![[[1, 0, 0]], [[2, 0, 0]], [[0, 5, 0]]];
        let (faces, people) = (Faces::new(images.view()).unwrap(), [vec![0, 1], vec![2]]);
        let blocks = vec![Block {
            top: 0,
            left: 0,
            height: 1,
            width: 3,
        }];
        let model = Modular::fit(
            method,
            faces,
            &people,
            blocks,
            Threads::ONE,
            &Cancel::default(),
        );
        let (probe, mut out) = (array![[[3, 4, 12]]], Array3::zeros((1, 1, 2)));
        let wanted = Array2::from_elem((1, 1), true);
        model.unwrap().distances(
            Faces::new(probe.view()).unwrap(),
            wanted.view(),
            Threads::ONE,
            out.view_mut(),
        );
        out.into_iter().collect()
    }

    #[test]
    fn distances_match_geometry() {
        let cases = [
            (Method::Lrc, [4_f64.hypot(12.0), 3_f64.hypot(12.0)]),
            (Method::Cva, [4_f64.hypot(12.0), 154_f64.sqrt()]),
            (Method::Dcva, [4.0, 1.0]),
        ];
        for (method, expected) in cases {
            let found = distances(method);
            assert!(
                zip(&found, expected).all(|(a, b)| (a - b).abs() < 1e-6),
                "{method:?}: {found:?}"
            );
        }
    }

    #[test]
    fn runs_cover_everyone_once() {
        let people: Vec<_> = (0..300).map(|person| vec![0; 1 + person % 20]).collect();
        let runs = split_people(&people, 20);
        assert_eq!(runs.len(), 4);
        assert_eq!(runs.concat(), people);
    }
}
