//! What a chart shows: panels of coloured rectangles, each in the units of its own axes.

use plotters::style::RGBColor;

/// Okabe and Ito's colours, then some of Paul Tol's: both are made to be told apart by everyone.
#[rustfmt::skip]
pub const PALETTE: [RGBColor; 12] = [
    RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167),
    RGBColor(86, 180, 233), RGBColor(213, 94, 0), RGBColor(240, 228, 66), RGBColor(51, 34, 136),
    RGBColor(136, 34, 85), RGBColor(153, 153, 51), RGBColor(17, 119, 51), RGBColor(136, 136, 136),
];

pub struct Chart {
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) legend: Vec<(String, RGBColor)>,
    pub(super) panels: Vec<Panel>,
}

pub struct Panel {
    pub(super) title: String,
    pub(super) frame: Frame,
    pub(super) patches: Vec<Patch>,
}

/// The axes and labels around the patches of a panel.
pub enum Frame {
    /// Whole numbers from 0 to `last` across, and an amount up to `top`.
    Numbers { across: String, last: u64, up: String, top: f64 },
    /// One bar for each name, lying on its side, with amounts up to `top`.
    Names { names: Vec<String>, amount: String, top: f64 },
    /// A unit triangle with text at its left, right and top corners.
    Triangle([String; 3]),
}

/// A filled rectangle between two corners, in the panel's own units.
pub struct Patch(pub [(f64, f64); 2], pub RGBColor);

impl Chart {
    pub fn new(
        title: String,
        subtitle: String,
        legend: Vec<(String, RGBColor)>,
        panels: Vec<Panel>,
    ) -> Self {
        Self { title, subtitle, legend, panels }
    }

    pub fn title(&self) -> &str {
        &self.title
    }
}

impl Panel {
    /// A bar for each name, from the top down.
    pub fn bars(title: &str, amount: &str, bars: Vec<(String, u128, RGBColor)>) -> Self {
        let patches = bars.iter().rev().zip(0..).map(|(&(_, amount, colour), place)| {
            Patch(
                [(0.0, f64::from(place) - 0.35), (amount as f64, f64::from(place) + 0.35)],
                colour,
            )
        });
        let top = bars.iter().map(|bar| bar.1).max().unwrap_or(0) as f64;
        let names = bars.iter().rev().map(|bar| bar.0.clone()).collect();
        Self {
            title: title.into(),
            patches: patches.collect(),
            frame: Frame::Names { names, amount: amount.into(), top },
        }
    }
}
