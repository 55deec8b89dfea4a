//! The enrolled people.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::person::Person;
use super::template::Template;

/// People by number. Cloning shares their templates.
#[derive(Clone, Default)]
pub struct Index {
    people: BTreeMap<i64, Arc<Person>>,
}

impl Index {
    /// Adds a person, or replaces the one with that number.
    pub fn put(&mut self, number: i64, person: Person) {
        self.people.insert(number, Arc::new(person));
    }

    /// Whether there was such a person.
    pub fn remove(&mut self, number: i64) -> bool {
        self.people.remove(&number).is_some()
    }

    pub fn get(&self, number: i64) -> Option<&Person> {
        self.people.get(&number).map(Arc::as_ref)
    }

    /// Everyone, in the order of their numbers.
    pub fn people(&self) -> impl ExactSizeIterator<Item = (i64, &Person)> {
        self.people
            .iter()
            .map(|(&number, person)| (number, &**person))
    }

    /// Every template with its person's number, each person's in the order given.
    pub fn templates(&self) -> impl Iterator<Item = (i64, &Template)> {
        self.people()
            .flat_map(|(number, person)| person.images().map(move |image| (number, image)))
    }
}
