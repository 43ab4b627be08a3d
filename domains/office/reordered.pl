% The same advice in another order. Give it with --table, and it replaces the first table's rows.

recommended([not(hungry)], visit_vending_machine).
recommended([not(hungry)], visit_cafeteria).
recommended([knows_way(_)], visit_colleague).
recommended([knows_way(_)], visit_your_office).
recommended([knows_way(_)], visit_secretary).
recommended([has(change)], visit_secretary).
recommended([has(change)], visit_your_office).
