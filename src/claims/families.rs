//! Finds patterns among the forests for which a claim fails.
//!
//! A family is a forest plus any multiples of a few short directions, all of whose members within
//! the bound fail. Families are grown greedily from the smallest failure not yet covered. The
//! symmetries are those that the failures themselves have.

use std::fmt;

use foldhash::HashSet;
use itertools::Itertools;
use serde::Serialize;

use crate::forest::Forest;

const MOST_FAMILIES: usize = 8;
const MOST_SPECIES: usize = 12;
/// A direction counts only if so many steps along it stay within the bound.
const FEWEST_STEPS: u64 = 3;
/// How many small values a family of one free count may skip.
const MOST_EXCEPTIONS: usize = 2;
const LONGEST_STRIDE: u64 = 6;

type Counts = Vec<u64>;

/// Forests of one pattern, such as "(0,0,1,d) for d ≥ 2, up to symmetry".
/// Every one of them up to a population fails; beyond that it is a conjecture.
#[derive(Clone, Debug, Serialize)]
pub struct Family {
    /// The pattern, for a person.
    pub pattern: String,
    /// How many failures it has.
    pub forests: u64,
    /// The population up to which it was tried.
    pub max: u64,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pattern)
    }
}

#[derive(Clone)]
struct Cone {
    base: Counts,
    directions: Vec<Counts>,
    /// Values of the one free count that are left out.
    exceptions: Vec<u64>,
    members: Vec<Counts>,
}

struct Failures<'a> {
    set: HashSet<&'a [u64]>,
    /// All failures with a population below this are in the set.
    below: u64,
}

/// The families among `failures`, which are all those with a population `below` some number, in
/// order; and whether the families cover them.
pub fn find(failures: &[Forest], below: u64) -> (Vec<Family>, bool) {
    let Some(species) = failures.first().map(|first| first.len()).filter(|&k| k <= MOST_SPECIES)
    else {
        return (Vec::new(), failures.is_empty());
    };
    let known = Failures { set: failures.iter().map(|forest| &forest[..]).collect(), below };
    let (symmetries, directions) = (known.symmetries(species), directions(species));
    let (mut families, mut covered) = (Vec::new(), HashSet::<Counts>::default());
    while families.len() < MOST_FAMILIES {
        let Some(base) = failures.iter().find(|forest| !covered.contains(&forest[..])) else {
            break;
        };
        let point = Cone {
            base: base.to_vec(),
            directions: Vec::new(),
            exceptions: Vec::new(),
            members: vec![base.to_vec()],
        };
        let lines = (0..species).filter_map(|free| known.line_with_exceptions(base, free));
        // Of equals the last is taken, and a line reads best.
        let cones = [known.grow(point, &directions)].into_iter().chain(lines);
        let Some(cone) = cones.max_by_key(|cone| cone.members.len()) else { break };
        let members = orbit(&cone.members, &symmetries);
        let is_symmetric = members.len() > cone.members.len();
        let pattern =
            cone.describe(&symmetries) + if is_symmetric { ", up to symmetry" } else { "" };
        families.push(Family { pattern, forests: members.len() as u64, max: below - 1 });
        covered.extend(members);
    }
    let cover_all = covered.len() == failures.len();
    // Lone forests that do not tell the whole story only repeat the counterexample.
    families.retain(|family| cover_all || family.pattern.contains(" for "));
    (families, cover_all)
}

/// Strides along one count first, then steps of one or two in several.
fn directions(species: usize) -> Vec<Counts> {
    let along = |moved: &[usize], steps: &[u64]| {
        let mut direction = vec![0; species];
        moved.iter().zip(steps).for_each(|(&at, &step)| direction[at] = step);
        direction
    };
    let single = (1..=LONGEST_STRIDE)
        .cartesian_product(0..species)
        .map(|(stride, at)| along(&[at], &[stride]));
    let several = [2, 3].into_iter().flat_map(|size| {
        let steps = std::iter::repeat_n(1..=2, size).multi_cartesian_product();
        steps
            .cartesian_product((0..species).combinations(size))
            .map(|(steps, moved)| along(&moved, &steps))
    });
    single.chain(several).chain([vec![1; species]]).collect()
}

fn permuted(counts: &[u64], order: &[usize]) -> Counts {
    order.iter().map(|&from| counts[from]).collect()
}

fn orbit(members: &[Counts], symmetries: &[Vec<usize>]) -> HashSet<Counts> {
    let (mut all, mut pending) = (HashSet::default(), members.to_vec());
    while let Some(member) = pending.pop() {
        if !all.contains(&member) {
            pending.extend(symmetries.iter().map(|order| permuted(&member, order)));
            all.insert(member);
        }
    }
    all
}

impl Failures<'_> {
    /// The swaps of two species, and the rotation, that map failures onto failures.
    fn symmetries(&self, species: usize) -> Vec<Vec<usize>> {
        let swaps = (0..species).tuple_combinations().map(|(a, b)| {
            let mut order = (0..species).collect_vec();
            order.swap(a, b);
            order
        });
        let rotation = (1..species).chain([0]).collect_vec();
        let keeps = |order: &Vec<usize>| {
            self.set.iter().all(|each| self.set.contains(&permuted(each, order)[..]))
        };
        swaps.chain([rotation]).filter(keeps).collect()
    }

    /// `from`, and each further step along `direction` within the bound.
    fn ray(&self, from: &[u64], direction: &[u64]) -> impl Iterator<Item = Counts> {
        let step = move |at: &Counts| Some(at.iter().zip(direction).map(|(a, b)| a + b).collect());
        std::iter::successors(Some(from.to_vec()), step)
            .take_while(|at| at.iter().sum::<u64>() < self.below)
    }

    fn grow(&self, mut cone: Cone, directions: &[Counts]) -> Cone {
        for direction in directions {
            let second = self.ray(&cone.base, direction).nth(1);
            let is_long = self.ray(&cone.base, direction).nth(FEWEST_STEPS as usize).is_some();
            if !is_long || second.is_some_and(|second| cone.members.contains(&second)) {
                continue;
            }
            let mut members = HashSet::default();
            let all_fail = cone.members.iter().all(|member| {
                let fresh =
                    self.ray(member, direction).take_while(|next| members.insert(next.clone()));
                fresh.into_iter().all(|next| self.set.contains(&next[..]))
            });
            if all_fail {
                cone.members = members.into_iter().collect();
                cone.directions.push(direction.clone());
            }
        }
        cone
    }

    fn line_with_exceptions(&self, base: &[u64], free: usize) -> Option<Cone> {
        let direction = (0..base.len()).map(|at| u64::from(at == free)).collect_vec();
        let (members, skipped): (Vec<_>, Vec<_>) =
            self.ray(base, &direction).partition(|each| self.set.contains(&each[..]));
        let exceptions = skipped.iter().map(|each| each[free]).collect_vec();
        let after = members.iter().filter(|each| Some(&each[free]) > exceptions.last()).count();
        let is_family = exceptions.len() <= MOST_EXCEPTIONS && after as u64 > FEWEST_STEPS;
        is_family.then(|| Cone {
            base: base.to_vec(),
            directions: vec![direction],
            exceptions,
            members,
        })
    }
}

impl Cone {
    fn describe(&self, symmetries: &[Vec<usize>]) -> String {
        let mut cone = self.clone();
        // Of the symmetric forms, the one with its free and large counts last reads best.
        let key = |cone: &Self| {
            let moved = |at| cone.directions.iter().any(|direction: &Counts| direction[at] > 0);
            (0..cone.base.len()).map(|at| (moved(at), cone.base[at])).collect_vec()
        };
        let mapped = |cone: &Self, order: &Vec<usize>| Self {
            base: permuted(&cone.base, order),
            directions: cone
                .directions
                .iter()
                .map(|direction| permuted(direction, order))
                .collect(),
            exceptions: cone.exceptions.clone(),
            members: Vec::new(),
        };
        while let Some(neater) = symmetries
            .iter()
            .map(|order| mapped(&cone, order))
            .find(|other| key(other) < key(&cone))
        {
            cone = neater;
        }
        cone.spelled()
    }

    /// A count that is free on its own is named by its place: a, b, c, …
    fn spelled(&self) -> String {
        let mut counts = self.base.iter().map(|count| vec![count.to_string()]).collect_vec();
        let (mut conditions, mut parameters) = (Vec::new(), Vec::new());
        for direction in self.directions.iter().sorted().rev() {
            let moved = direction.iter().positions(|&step| step > 0).collect_vec();
            let shared = self.directions.iter().filter(|other| other[moved[0]] > 0).count() > 1;
            if let ([at], false, 1) = (moved.as_slice(), shared, direction[moved[0]]) {
                let name = char::from(b'a' + *at as u8);
                counts[*at] = vec![name.into()];
                if self.base[*at] > 0 || self.exceptions.is_empty() {
                    conditions.push(format!("{name} ≥ {}", self.base[*at]));
                }
                conditions.extend(self.exceptions.iter().map(|value| format!("{name} ≠ {value}")));
                continue;
            }
            let name = match "pqrstuvw".chars().nth(parameters.len()) {
                Some(letter) => letter.to_string(),
                None => format!("p{}", parameters.len()),
            };
            for at in moved {
                counts[at].retain(|term| term != "0");
                counts[at].push(if direction[at] == 1 {
                    name.clone()
                } else {
                    format!("{}{name}", direction[at])
                });
            }
            parameters.push(name);
        }
        conditions
            .extend((!parameters.is_empty()).then(|| format!("{} ≥ 0", parameters.join(", "))));
        let forest = format!("({})", counts.iter().map(|terms| terms.join("+")).join(","));
        if conditions.is_empty() {
            forest
        } else {
            format!("{forest} for {}", conditions.join(", "))
        }
    }
}
