import type { VNode } from 'preact';
import type { Notice } from '../session.js';

export function NoticeBar({
  notice,
  onDismiss,
}: {
  notice?: Notice;
  onDismiss: () => void;
}): VNode {
  return (
    <div id="notice" role="status">
      {notice && (
        <div class={`notice ${notice.tone}`}>
          <div>
            {notice.lines.map((line) => (
              <p>{line}</p>
            ))}
          </div>
          <button onClick={onDismiss}>Dismiss</button>
        </div>
      )}
    </div>
  );
}
