//! The sweep by way of the explicit graph, laid out in planes for the same readers.

use super::band::{BEST, Band, SET_BITS};
use super::{Audience, Plan, Reader, Totals};
use crate::error::{Error, Result};
use crate::explore::Graph;
use crate::measures::Fate;

pub fn run<R: Reader, E: From<Error>>(
    plan: &Plan,
    audience: &mut Audience<R, E>,
) -> Result<Totals, E> {
    let Plan { sweep, layout, .. } = plan;
    let graph = Graph::up_to(sweep.puzzle, sweep.max, &sweep.settings)?;
    let fates = graph.fates();
    let mut band = Band::<i32>::new(layout.planes, fates.len()).holding(0..sweep.max as usize + 1);
    let mut planes: Vec<_> = band.planes_mut().collect();
    for (place, fate) in fates.iter().enumerate() {
        let Fate::Settles(found) = fate else {
            planes[BEST][place] = if *fate == Fate::Never { -1 } else { i32::MAX };
            continue;
        };
        for (plane, value) in
            [(Some(BEST), found.best), (layout.worst, found.worst), (layout.steps, found.steps)]
        {
            if let Some(plane) = plane {
                planes[plane][place] = value as i32;
            }
        }
        for (words, set) in
            [(&layout.winners, &found.winners), (&layout.can_survive, &found.can_survive)]
        {
            for species in set {
                planes[words.start + species / SET_BITS][place] |= 1 << (species % SET_BITS);
            }
        }
    }
    sweep.settings.progress.start(Some(fates.len() as u64));
    plan.hand_over(&band, true, audience)?;
    Ok(graph.totals())
}
