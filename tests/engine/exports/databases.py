"""The three databases behind one interface."""

from evorules.exports.formats import export


def quote(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, types, rows, table="records"):
        """`types` are SQL types by column name. Cells are sent as parameters, and cast as they are inserted."""
        columns = ", ".join(f"{quote(name)} {kind}" for name, kind in types.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quote(table)}")
        self.connection.execute(f"CREATE TABLE {quote(table)} ({columns})")
        if self.dialect == "postgresql":
            with self.connection.cursor().copy(f"COPY {quote(table)} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = ", ".join([f"({', '.join('?' * len(types))})"] * len(rows))
            self.connection.execute(f"INSERT INTO {quote(table)} VALUES {marks}", [c for row in rows for c in row])

    def run(self, rule_set, table="records"):
        """The names and the rows of the export's result."""
        cursor = self.connection.execute(export(rule_set, "sql", self.dialect, table).content)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def predict(self, rule_set, types, rows):
        self.load(types, rows)
        return [row[-1] for row in self.run(rule_set)[1]]
