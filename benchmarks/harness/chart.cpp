#include <algorithm>
#include <fstream>
#include <sstream>

#include "results.hpp"

namespace accy::bench {
namespace {

constexpr int kWidth = 860;
constexpr int kLineHeight = 20;
constexpr int kLabelsEnd = 250;
constexpr int kPixelsPerDoubling = 55;
constexpr int kFirstDoubling = -2;
constexpr int kLastDoubling = 7;

double x_of(double ratio) {
  const double doublings = std::clamp<double>(std::log2(ratio), kFirstDoubling, kLastDoubling);
  return kLabelsEnd + 15 + kPixelsPerDoubling * (doublings - kFirstDoubling);
}

void draw_text(std::ostream& svg, double x, int y, const char* anchor, const std::string& text) {
  svg << "<text x='" << x << "' y='" << y + 4 << "' text-anchor='" << anchor << "'>";
  for (const char letter : text) svg << (letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter));
  svg << "</text>\n";
}

void draw_line(std::ostream& svg, double x1, int y1, double x2, int y2, const char* colour, int width) {
  svg << "<path d='M" << x1 << ' ' << y1 << 'L' << x2 << ' ' << y2 << "' stroke='" << colour << "' stroke-width='"
      << width << "'/>\n";
}

// Returns the y below it.
int draw_section(std::ostream& svg, int y, const Section& section) {
  const auto means = means_by_job(section);
  if (section.is_sweep || means.empty()) return y;
  draw_text(svg, 10, y, "start", section.name + (section.machine.empty() ? "" : ": ") + section.machine);
  y += kLineHeight;
  for (int doubling = kFirstDoubling; doubling <= kLastDoubling; ++doubling) {
    const double ratio = std::exp2(doubling);
    const int bottom = y + kLineHeight * static_cast<int>(means.size()) + 10;
    draw_text(svg, x_of(ratio), y, "middle", (std::ostringstream() << ratio << 'x').str());
    draw_line(svg, x_of(ratio), y + 10, x_of(ratio), bottom, doubling == 0 ? "#444" : "#ddd", 1);
  }
  for (const auto& [job, mean] : means) {
    y += kLineHeight;
    draw_text(svg, kLabelsEnd, y, "end", job);
    draw_line(svg, x_of(1), y, x_of(mean.value()), y, mean.value() < 1 ? "#e8a083" : "#8ab6de", 13);
    draw_line(svg, x_of(mean.least), y, x_of(mean.most), y, "#222", 1);
    draw_text(svg, kWidth - 15, y, "end", figure(mean.value(), "x"));
  }
  return y + 2 * kLineHeight;
}

}  // namespace

void write_chart(const std::string& path, const std::vector<Section>& sections) {
  std::ostringstream body;
  draw_text(body, 10, kLineHeight, "start",
            "accy against the best peer. Bars: the geometric mean. Lines: from the worst row to the best.");
  int y = 5 * kLineHeight / 2;
  for (const Section& section : sections) y = draw_section(body, y, section);

  std::ofstream file(path);
  file << "<svg xmlns='http://www.w3.org/2000/svg' width='" << kWidth << "' height='" << y
       << "' font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n"
       << body.str() << "</svg>\n";
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path);
}

}  // namespace accy::bench
