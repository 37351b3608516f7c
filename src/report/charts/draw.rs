//! Draws a [`Chart`] with plotters, in a font that is part of the program.

use std::io;
use std::sync::Once;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Chart, Frame, Panel, Patch};
use crate::error::{Error, Result};

const SIZE: (u32, u32) = (1600, 1100);
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(34, 34, 34);
const MARGIN: i32 = 30;

type Area<B> = DrawingArea<B, Shift>;
type Drawn<B> = DrawResult<(), B>;

impl Chart {
    pub fn png(&self) -> Result<Vec<u8>> {
        let mut pixels = vec![0; 3 * (SIZE.0 * SIZE.1) as usize];
        self.draw(&BitMapBackend::with_buffer(&mut pixels, SIZE).into_drawing_area())
            .map_err(failed)?;
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, SIZE.0, SIZE.1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::Up);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels))
            .map_err(failed)?;
        Ok(bytes)
    }

    pub fn svg(&self) -> Result<String> {
        let mut text = String::new();
        self.draw(&SVGBackend::with_string(&mut text, SIZE).into_drawing_area()).map_err(failed)?;
        Ok(text)
    }

    fn draw<B: DrawingBackend>(&self, area: &Area<B>) -> Drawn<B> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let registered =
                plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
            assert!(registered.is_ok(), "the font that is built in is a valid one");
        });
        area.fill(&WHITE)?;
        area.draw_text(&shortened(&self.title, 70), &style(44), (MARGIN, 22))?;
        area.draw_text(&shortened(&self.subtitle, 125), &style(27), (MARGIN, 76))?;
        let mut left = MARGIN;
        let mut top = 122;
        for (name, colour) in &self.legend {
            let name = shortened(name, 30);
            let width = area.estimate_text_size(&name, &style(27))?.0 as i32 + 70;
            if left + width > SIZE.0 as i32 {
                left = MARGIN;
                top += 36;
            }
            area.draw(&Rectangle::new([(left, top - 3), (left + 24, top + 21)], colour.filled()))?;
            area.draw_text(&name, &style(27), (left + 34, top))?;
            left += width;
        }
        let columns = match self.panels.len() {
            count @ ..=3 => count.max(1),
            4 => 2,
            5 | 6 | 9 => 3,
            _ => 4,
        };
        let rows = self.panels.len().div_ceil(columns).max(1);
        let areas = area.margin(top + 40, 6, 6, 20).split_evenly((rows, columns));
        let size = if columns > 3 { 21 } else { 26 };
        self.panels.iter().zip(&areas).try_for_each(|(panel, area)| panel.draw(area, size))?;
        area.present()
    }
}

impl Panel {
    fn draw<B: DrawingBackend>(&self, area: &Area<B>, size: u32) -> Drawn<B> {
        let (across, up, label_room) = match &self.frame {
            Frame::Triangle(corners) => return self.draw_triangle(area, corners, size),
            Frame::Numbers { across, last, up, top } => (
                (across.as_str(), Axis::counting(*last)),
                (up.as_str(), Axis::amount(*top)),
                4 * size,
            ),
            Frame::Names { names, amount, top } => {
                let longest =
                    names.iter().map(|name| shortened(name, 22).chars().count()).max().unwrap_or(0);
                let room = size + longest as u32 * size * 11 / 20;
                (
                    (amount.as_str(), Axis::amount(top * 1.04)),
                    ("", Axis::counting(names.len().max(1) as u64 - 1).with_every_tick()),
                    room,
                )
            }
        };
        let mut chart = ChartBuilder::on(area)
            .caption(shortened(&self.title, 30), style(size + 4))
            .margin(12)
            .margin_right(24)
            .x_label_area_size(size * 5 / 2)
            .y_label_area_size(label_room)
            .build_cartesian_2d(across.1, up.1)?;
        let up_label = |value: &f64| match &self.frame {
            Frame::Names { names, .. } => {
                names.get(*value as usize).map_or(String::new(), |name| shortened(name, 22))
            }
            _ => tick_label(*value),
        };
        chart
            .configure_mesh()
            .x_desc(across.0)
            .y_desc(up.0)
            .x_labels(if size < 26 { 4 } else { 6 })
            .y_labels(6)
            .x_label_formatter(&|value| tick_label(*value))
            .y_label_formatter(&up_label)
            .label_style(style(size - 2))
            .axis_desc_style(style(size))
            .axis_style(INK)
            .max_light_lines(0)
            .bold_line_style(RGBColor(228, 228, 228))
            .draw()?;
        let patches = self
            .patches
            .iter()
            .map(|Patch(corners, colour)| Rectangle::new(*corners, colour.filled()));
        chart.draw_series(patches).map(drop)
    }

    fn draw_triangle<B: DrawingBackend>(
        &self,
        area: &Area<B>,
        corners: &[String; 3],
        size: u32,
    ) -> Drawn<B> {
        /// The height of an equilateral triangle whose sides are 1.
        const HEIGHT: f64 = 0.866;
        let (width, height) = area.dim_in_pixel();
        let [width, height] = [width, height].map(f64::from);
        let line = f64::from(size) * 1.4;
        let side = (width - 40.0).min((height - 3.8 * line) / HEIGHT);
        let base = (height + side * HEIGHT) / 2.0 + 0.6 * line;
        let pixel = |(x, y): (f64, f64)| {
            ((width / 2.0 + (x - 0.5) * side) as i32, (base - y * side * HEIGHT) as i32)
        };
        let above = (pixel((0.5, 1.0)).0, pixel((0.5, 1.0)).1 - (1.4 * line) as i32);
        area.draw_text(
            &shortened(&self.title, 30),
            &style(size + 4).pos(Pos::new(HPos::Center, VPos::Bottom)),
            above,
        )?;
        if !corners[2].is_empty() {
            let outline = [(0.0, 0.0), (1.0, 0.0), (0.5, 1.0), (0.0, 0.0)].map(pixel);
            area.draw(&PathElement::new(outline, RGBColor(200, 200, 200)))?;
        }
        for Patch(corners, colour) in &self.patches {
            // A patch that is smaller than a pixel would vanish.
            let [(left, bottom), (right, top)] = corners.map(pixel);
            let corners = [(left, top.min(bottom - 1)), (right.max(left + 1), bottom)];
            area.draw(&Rectangle::new(corners, colour.filled()))?;
        }
        // The gap is in pixels, so that it is the same around a large triangle and a small one.
        let gap = 0.5 * line / (side * HEIGHT);
        let places = [
            ((0.0, -gap), HPos::Left, VPos::Top),
            ((1.0, -gap), HPos::Right, VPos::Top),
            ((0.5, 1.0 + 0.7 * gap), HPos::Center, VPos::Bottom),
        ];
        corners.iter().zip(places).try_for_each(|(text, (at, across, up))| {
            area.draw_text(
                &shortened(text, 16),
                &style(size - 2).pos(Pos::new(across, up)),
                pixel(at),
            )
        })
    }
}

/// Every axis is made here, since plotters cannot cope with an empty range. Ticks are whole numbers.
struct Axis {
    low: f64,
    high: f64,
    every_tick: bool,
}

impl Axis {
    fn counting(last: u64) -> Self {
        Self { low: -0.5, high: last as f64 + 0.5, every_tick: false }
    }

    fn amount(top: f64) -> Self {
        Self { low: 0.0, high: top.max(1.0), every_tick: false }
    }

    fn with_every_tick(self) -> Self {
        Self { every_tick: true, ..self }
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (f64::from(to - from) * (value - self.low) / (self.high - self.low)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = if self.every_tick { f64::MAX } else { hint.max_num_points() as f64 };
        let mut steps =
            (0..19).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10_f64.powi(power)));
        let Some(step) = steps.find(|step| self.high / step < most) else { return Vec::new() };
        (0..).map(|tick| f64::from(tick) * step).take_while(|&tick| tick <= self.high).collect()
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.low..self.high
    }
}

fn style(size: u32) -> TextStyle<'static> {
    (FONT, size).into_font().color(&INK)
}

/// Writes the label of a tick, such as 2500, 25k, 2.5M or 2.5e18.
fn tick_label(value: f64) -> String {
    if value >= 1e15 {
        // A tick has few digits, but so large a float is not exactly its round number.
        return format!("{value:.2e}").replace("0e", "e").replace(".0e", "e");
    }
    let units = [(1e12, 1e12, "T"), (1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")];
    let (_, unit, suffix) =
        units.into_iter().find(|&(from, ..)| value >= from).unwrap_or((0.0, 1.0, ""));
    format!("{}{suffix}", value / unit)
}

pub(super) fn shortened(text: &str, most: usize) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() <= most {
        text
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

fn failed(cause: impl ToString) -> Error {
    Error::at("a chart")(io::Error::other(cause.to_string()))
}
