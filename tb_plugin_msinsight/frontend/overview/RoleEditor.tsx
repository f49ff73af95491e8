import { useSignal } from "@preact/signals";
import { useState } from "preact/hooks";
import { getRoles, ROLES, type Role, type TagRole } from "../api/rules";
import { useRequest } from "../hooks";
import { compileFilter } from "../lib/filter";
import { changeRules } from "../state/rules";
import { t } from "../strings";
import { Dialog, FilterBox, Notice, Pager, pageOf, Select } from "../widgets";

const PAGE_SIZE = 50;

/** What each scalar is taken for, and a way to say otherwise. */
export function RoleEditor({ onClose }: { onClose(): void }) {
  const s = t.rules;
  const text = useSignal("");
  const pageNumber = useSignal(1);
  const [failure, setFailure] = useState<string>();
  const { data, error } = useRequest(getRoles, []);
  const filter = compileFilter(text.value);
  const tags = (data?.tags ?? []).filter(({ tag }) => filter.test(tag));
  const page = pageOf(tags, PAGE_SIZE, pageNumber);
  const [chosen, setChosen] = useState(new Map<string, Role | null>());
  const roleOf = (row: TagRole) => (chosen.has(row.tag) ? chosen.get(row.tag) : row.chosen);
  const choose = async (row: TagRole, role: Role | null) => {
    const show = (shown: Role | null) => setChosen((old) => new Map(old).set(row.tag, shown));
    const before = roleOf(row) ?? null;
    show(role);
    const refusal = await changeRules({ roles: { [row.tag]: role } });
    setFailure(refusal);
    if (refusal) show(before);
  };
  return (
    <Dialog title={s.roles} onClose={onClose}>
      <p class="muted">{s.rolesHint}</p>
      <FilterBox label={t.metrics.filterTags} text={text} valid={filter.valid} />
      {(failure ?? error) && <Notice error>{failure ?? error}</Notice>}
      {data && tags.length === 0 && <Notice>{t.metrics.noMatchingTags}</Notice>}
      <ul class="dialog-rows role-rows">
        {page.items.map((row) => (
          <li key={row.tag}>
            <bdi class={(roleOf(row) ?? row.recognised) ? undefined : "muted"}>{row.tag}</bdi>
            <Select<Role | "">
              label={s.roleOf(row.tag)}
              hideLabel
              value={roleOf(row) ?? ""}
              options={[
                {
                  value: "",
                  label: row.recognised ? s.recognised(s.names[row.recognised]) : s.unrecognised,
                },
                ...ROLES.map((value) => ({ value, label: s.names[value] })),
              ]}
              onChange={(role) => choose(row, role || null)}
            />
          </li>
        ))}
      </ul>
      <Pager label={s.roles} page={page} />
    </Dialog>
  );
}
