//! Templates cut down to four bits a cell, for ranking many people quickly.
//!
//! A *sketch* keeps the signs of each cell's first four values. A *sheet* interleaves 32 sketches,
//! one in each lane. A probe keeps its precision: it has a table at each position, of its cell's
//! products with all sixteen patterns of signs.

use std::array::from_fn;
use std::sync::{Arc, LazyLock};

use super::field::{Field, OFFSET, Shift, first_cell, place};
use super::person::Person;
use super::template::Template;
use super::{BLOCKS, FIELD_HEIGHT, FIELD_WIDTH, TILE_CELLS, TILES};
use crate::kernel::Simd;
use crate::kernel::lanes::LANES;
use crate::kernel::lookups::{BLANK, CODES, Codes, Table};

/// A cell whose four values come to less than this is flat or covered, and its signs say nothing.
const FAINT: u8 = 24;
/// A table's unit. In it a block agrees with itself by about 110, which fits a byte.
const UNIT: f32 = 8.0;

/// The codes of each block's sixteen cells.
#[derive(Clone)]
#[repr(align(32))]
pub struct Sheet(pub [[Codes; 16]; BLOCKS]);

/// Sketches in numbered slots, sheet after sheet. Cloning shares the sheets.
#[derive(Clone, Default)]
pub struct Sketches {
    sheets: Vec<Arc<Sheet>>,
    free: Vec<usize>,
}

impl Sketches {
    /// Adds a sketch of each of the person's views, and returns their slots.
    pub fn add(&mut self, simd: Simd, person: &Person) -> Vec<usize> {
        let add = |blend| {
            let slot = self.free.pop().unwrap_or_else(|| self.add_sheet());
            self.write(
                slot,
                &simd.vectorize(
                    #[inline(always)]
                    || sketch(blend),
                ),
            );
            slot
        };
        person.blends().map(add).collect()
    }

    /// Frees the slots, and blanks them so that nothing of the face stays in memory.
    pub fn remove(&mut self, slots: &[usize]) {
        for &slot in slots {
            self.write(slot, &[[BLANK; TILES]; TILE_CELLS]);
            self.free.push(slot);
        }
    }

    /// Returns its first slot, and leaves the others free.
    fn add_sheet(&mut self) -> usize {
        let first = self.sheets.len() * CODES;
        self.sheets.push(Arc::new(Sheet([[[BLANK; _]; _]; _])));
        self.free.extend((first + 1..first + CODES).rev());
        first
    }

    pub fn sheets(&self) -> &[Arc<Sheet>] {
        &self.sheets
    }

    fn write(&mut self, slot: usize, sketch: &Sketch) {
        let sheet = Arc::make_mut(&mut self.sheets[slot / CODES]);
        for (block, cells) in sheet.0.iter_mut().enumerate() {
            for (cell, codes) in cells.iter_mut().enumerate() {
                let (layer, vector, lane) = place(block, cell);
                codes[slot % CODES] = sketch[layer][vector * LANES + lane];
            }
        }
    }
}

/// A code for each cell of each tile.
type Sketch = [[u8; TILES]; TILE_CELLS];

#[inline(always)]
fn sketch(template: &Template) -> Sketch {
    let mut codes = [[0; TILES]; TILE_CELLS];
    for (cell, codes) in codes.iter_mut().enumerate() {
        let [first, second] = [0, 1].map(|pair| template.layer(pair, cell).as_flattened());
        for tile in 0..TILES {
            let values = [
                first[tile][0],
                first[tile][1],
                second[tile][0],
                second[tile][1],
            ];
            let (mut signs, mut size) = (0, 0_u8);
            for (bit, value) in values.into_iter().enumerate() {
                signs |= u8::from(value < 0) << bit;
                size = size.saturating_add(value.unsigned_abs());
            }
            codes[tile] = if size < FAINT { BLANK } else { signs };
        }
    }
    codes
}

/// Blank tables surround the face: enough for the furthest pose, and a window around it.
const MARGIN: usize = 24;
pub const PITCH: usize = FIELD_WIDTH + 2 * MARGIN;

/// A probe's table at every position.
pub struct Tables(Vec<Table>);

/// What each value of a field adds to a table, as each of a cell's four.
static TERMS: LazyLock<[[Table; 256]; 4]> = LazyLock::new(|| {
    from_fn(|bit| {
        from_fn(|value| {
            let term = ((value as f32 - f32::from(OFFSET)) / UNIT).round() as i8;
            from_fn(|code| if code >> bit & 1 == 1 { -term } else { term })
        })
    })
});

impl Tables {
    pub fn new(field: &Field) -> Self {
        let (mut tables, terms) = (vec![[0; 16]; (FIELD_HEIGHT + 2 * MARGIN) * PITCH], &*TERMS);
        for y in 0..FIELD_HEIGHT {
            let row = &mut tables[(y + MARGIN) * PITCH + MARGIN..][..FIELD_WIDTH];
            for ((table, &[a, b]), &[c, d]) in
                row.iter_mut().zip(field.row(0, y)).zip(field.row(1, y))
            {
                let [a, b, c, d] = [(0, a), (1, b), (2, c), (3, d)]
                    .map(|(bit, value)| terms[bit][usize::from(value)]);
                *table = from_fn(|code| a[code] + b[code] + c[code] + d[code]);
            }
        }
        Self(tables)
    }

    /// The plane from the first cell of the shifted `block` on.
    #[inline(always)]
    pub fn plane_at(&self, block: usize, shift: Shift) -> &[Table] {
        let [y, x] = first_cell(block, shift, MARGIN);
        &self.0[y * PITCH + x..]
    }
}
