// Lays out text and tables for a terminal or as Markdown.

#ifndef WHITTLE_SIZER_DOCUMENT_H_
#define WHITTLE_SIZER_DOCUMENT_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace whittle::sizer {

// Columns of figures, and one of names. In a terminal the names come last,
// since they can be very long.
class Table {
 public:
  Table(std::string_view title, std::initializer_list<std::string> headings)
      : title_(title), columns_(headings.size()), figures_(headings) {}

  // Before any row. The row's figure follows it, by AddFigure.
  void AddColumn(std::string heading) {
    ++columns_;
    AddFigure(std::move(heading));
  }
  void AddFigure(std::string figure) { figures_.push_back(std::move(figure)); }

  // `name` must outlive the table. There is a figure for each heading.
  void AddRow(std::string_view name,
              std::initializer_list<std::string> figures);

 private:
  friend class Document;

  std::string_view title_;
  size_t columns_;
  std::vector<std::string> figures_;  // Row by row, the headings first.
  std::vector<std::string_view> names_;
};

// Whatever is given to a Document is shown as text, never as markup.
class Document {
 public:
  // Names are cut to `longest_name` bytes, unless it is 0.
  Document(bool markdown, size_t longest_name)
      : markdown_(markdown), longest_name_(longest_name) {}

  void AddHeading(std::string_view text);
  void AddLine(std::string_view text);
  void AddTable(const Table& table);
  // A table whose names are short labels of ours, and come first.
  void AddSummary(const Table& table);

  std::string Take() { return std::move(text_); }

 private:
  void StartBlock();
  void AddMarkdownTable(const Table& table, bool names_are_code);
  std::vector<size_t> FigureWidths(const Table& table) const;
  void AddFigures(const Table& table, size_t row,
                  const std::vector<size_t>& widths);
  void AppendName(std::string_view name, std::string& text) const;

  bool markdown_;
  size_t longest_name_;
  bool after_table_ = false;
  std::string text_;
};

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_DOCUMENT_H_
