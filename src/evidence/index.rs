//! The enrolled people.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::person::Person;
use super::sketch::Sketches;
use super::template::Template;
use crate::kernel::Simd;

/// People by number. Cloning shares their templates and sketches.
#[derive(Clone, Default)]
pub struct Index {
    people: BTreeMap<i64, Arc<Entry>>,
    sketches: Sketches,
}

struct Entry {
    person: Person,
    /// Where the sketches of the person's views are.
    slots: Vec<usize>,
}

/// The people among whom to search, in the order of their numbers.
pub struct Crowd<'a> {
    pub numbers: Vec<i64>,
    pub(super) people: Vec<&'a Person>,
    pub(super) slots: Vec<&'a [usize]>,
    pub(super) sketches: &'a Sketches,
}

impl Index {
    /// Adds a person, or replaces the one with that number.
    pub fn put(&mut self, simd: Simd, number: i64, person: Person) {
        self.remove(number);
        let slots = self.sketches.add(simd, &person);
        self.people
            .insert(number, Arc::new(Entry { person, slots }));
    }

    /// Whether there was such a person.
    pub fn remove(&mut self, number: i64) -> bool {
        let entry = self.people.remove(&number);
        entry
            .map(|entry| self.sketches.remove(&entry.slots))
            .is_some()
    }

    pub fn count(&self) -> usize {
        self.people.len()
    }

    /// Everyone but `excluded`.
    pub fn all_but(&self, excluded: Option<i64>) -> Crowd<'_> {
        let entries = self.people.iter();
        self.crowd(entries.filter(|&(&number, _)| Some(number) != excluded))
    }

    /// One person, if they are there.
    pub fn only(&self, number: i64) -> Option<Crowd<'_>> {
        Some(self.crowd([self.people.get_key_value(&number)?]))
    }

    /// Every template with its person's number, each person's in the order given.
    pub fn templates(&self) -> impl Iterator<Item = (i64, &Template)> {
        let entries = self.people.iter();
        entries.flat_map(|(&number, entry)| entry.person.images().map(move |image| (number, image)))
    }

    fn crowd<'a>(
        &'a self,
        entries: impl IntoIterator<Item = (&'a i64, &'a Arc<Entry>)>,
    ) -> Crowd<'a> {
        let columns = entries
            .into_iter()
            .map(|(&number, entry)| (number, &entry.person, &entry.slots[..]));
        let (numbers, people, slots) = columns.collect();
        Crowd {
            numbers,
            people,
            slots,
            sketches: &self.sketches,
        }
    }
}
